"""Writes the images here with fabio, tifffile and Pillow, and in want.json what NumPy gave them."""
import bz2
import gzip
import json
import zlib
from pathlib import Path

import fabio.cbfimage
import fabio.pilatusimage
import numpy as np
import PIL.Image
import tifffile

HEADER = """# Detector: PILATUS 300K, S/N 3-0118
# Pixel_size 172e-6 m x 172e-6 m
# Count_cutoff 1302749 counts
# Wavelength 1.5420 A
# Detector_distance 0.04000 m
# Beam_xy (244.00, 308.50) pixels
"""
rng = np.random.default_rng(1)
want = {}


def counts(name: str, dtype: str) -> np.ndarray:
    """Runs of zeros, low counts, and one pixel in ten from the whole range."""
    shape, limits = (19, 21), np.iinfo(dtype)
    wide = rng.integers(limits.min, limits.max, shape, dtype, endpoint=True) >> rng.integers(0, limits.bits, shape).astype(dtype)
    pixels = np.where(rng.random(shape) < 0.1, wide, rng.poisson(1, shape).astype(dtype))
    pixels[5:8] = 0
    return note(name, pixels)


def note(name: str, pixels: np.ndarray) -> np.ndarray:
    want[name] = f"{pixels.dtype} {pixels.shape} {zlib.crc32(pixels.tobytes()):08x}"
    return pixels


for dtype in "int32", "uint16":
    header = {"_array_data.header_convention": "PILATUS_1.2", "_array_data.header_contents": HEADER.replace("\n", "\r\n")}
    fabio.cbfimage.CbfImage(counts(dtype + ".cbf", dtype), header).write(dtype + ".cbf")
fabio.pilatusimage.PilatusImage(counts("fabio.tif", "int32")).write("fabio.tif")
for name, dtype, settings in [
    ("pilatus.tif", "int32", dict(description=HEADER, metadata=None)),
    ("strips.tif", "uint16", dict(rowsperstrip=4)),
    ("big_endian.tif", "int16", dict(byteorder=">")),
    ("bigtiff.tif", "uint32", dict(bigtiff=True)),
    ("tiles.tif", "int8", dict(tile=(16, 16))),
    ("deflate_tiles.tif", "uint32", dict(tile=(16, 16), compression="zlib", predictor=True, byteorder=">")),
]:
    tifffile.imwrite(name, counts(name, dtype), **settings)
PIL.Image.fromarray(counts("lzw.tif", "int32")).save("lzw.tif", compression="tiff_lzw", tiffinfo={317: 2})
PIL.Image.fromarray(counts("packbits.tif", "uint8")).save("packbits.tif", compression="packbits")
PIL.Image.fromarray(note("bits.tif", (rng.random((19, 21)) < 0.3).astype("uint8")) != 0).save("bits.tif")
tifffile.imwrite("float.tif", note("float.tif", rng.choice(np.float32([0, -0.0, 0.5]), (19, 21))))
for name, pack in ("int32.cbf.gz", lambda data: gzip.compress(data, mtime=0)), ("int32.cbf.bz2", bz2.compress), ("strips.tif.bz2", bz2.compress):
    Path(name).write_bytes(pack(Path(Path(name).stem).read_bytes()))
    want[name] = want[Path(name).stem]
Path("want.json").write_text(json.dumps(want, indent=1) + "\n")

# Page n holds n + 1 in every pixel.
tifffile.imwrite("pages.tif", np.arange(1, 4, dtype="uint16").repeat(35).reshape(3, 5, 7), photometric="minisblack")
tifffile.imwrite("rgb.tif", np.zeros((5, 7, 3), "uint8"), photometric="rgb")
