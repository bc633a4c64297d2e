"""Writes the float images here with fabio, Pillow, libtiff's tiffcp and CBFlib, and in want_floats.json what NumPy gave them."""
import json
import subprocess
import zlib
from pathlib import Path

import fabio.dtrekimage
import fabio.edfimage
import fabio.tifimage
import numpy as np
import PIL.Image
import pycbf

rng = np.random.default_rng(1)
want = {}


def floats(name: str, dtype: str) -> np.ndarray:
    pixels = rng.normal(3, 100, (19, 21)).astype(dtype)
    pixels[4, :4] = np.nan, np.inf, -1, -np.inf  # CBFlib garbles the byte offset from a float to its negative
    want[name] = f"{pixels.dtype} {pixels.shape} {zlib.crc32(pixels.tobytes()):08x}"
    return pixels


def cbf(name: str, dtype: str, compression: int) -> None:
    pixels, file = floats(name, dtype), pycbf.cbf_handle_struct()
    file.new_datablock(b"image")
    file.new_category(b"array_data")
    file.new_column(b"data")
    file.set_realarray_wdims_fs(compression, 1, pixels.tobytes(), pixels.itemsize, pixels.size, b"little_endian", 21, 19, 1, 0)
    file.write_file(name.encode(), pycbf.CBF, pycbf.MIME_HEADERS | pycbf.MSG_DIGEST, pycbf.ENC_NONE)


header = {"Dummy": "-1", "DDummy": "0.01", "count_time": "0.5", "I0": "1200.5"}
fabio.tifimage.TifImage(floats("float_keys.tif", "f4"), header).write("float_keys.tif")
fabio.edfimage.EdfImage(floats("double.edf", "f8"), header).write("double.edf")
fabio.dtrekimage.DtrekImage(floats("float.img", "f4")).write("float.img")
PIL.Image.fromarray(floats("float_lzw.tif", "f4")).save("float_lzw.tif", compression="tiff_lzw", tiffinfo={317: 3, 42113: "-9999"})
for name, dtype, options in [
    ("float_tiles.tif", "f4", "-c zip:3 -t -w 16 -l 16"), ("float_big_endian.tif", "f4", "-c zip:2 -B"), ("double.tif", "f8", "-c lzw:3 -r 4"),
]:
    floats(name, dtype).tofile("plain.raw")
    kind = {"f4": "float", "f8": "double"}[dtype]
    subprocess.run(f"raw2tiff -M -w 21 -l 19 -d {kind} -c none plain.raw plain.tif".split(), check=True)
    subprocess.run(["tiffcp", *options.split(), "plain.tif", name], check=True)
Path("plain.tif").unlink()
Path("plain.raw").unlink()
cbf("float.cbf", "f4", pycbf.CBF_NONE)
cbf("double.cbf", "f8", pycbf.CBF_NONE)
cbf("float_offsets.cbf", "f4", pycbf.CBF_BYTE_OFFSET)
Path("want_floats.json").write_text(json.dumps(want, indent=1) + "\n")
