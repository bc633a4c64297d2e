"""Writes the pictures here with tifffile, NumPy, Pillow, libtiff's tiffcp and libvips, and in want.json the pages that each holds.

Pages of a lossy file are too loose for a checksum, so NAME.want holds the samples that Pillow decodes.
"""
import json
import subprocess
import tempfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import tifffile

HEIGHT, WIDTH = 19, 21
rng = np.random.default_rng(1)
want: dict[str, list[str]] = {}
scratch = tempfile.TemporaryDirectory()
plain = str(Path(scratch.name) / "plain.tif")


def noise(dtype: str, *channels: int) -> np.ndarray:
    shape = (HEIGHT, WIDTH, *channels)
    if np.dtype(dtype).kind == "f":
        return rng.normal(0.5, 2, shape).astype(dtype)
    return np.frombuffer(rng.bytes(int(np.prod(shape)) * np.dtype(dtype).itemsize), dtype).reshape(shape)


def expect(name: str, *pages: np.ndarray) -> None:
    want[name] = []
    for page in map(np.atleast_3d, pages):
        page = page.astype("<f4" if page.dtype.kind == "f" else page.dtype.newbyteorder("<"))
        height, width, channels = page.shape
        want[name].append(f"{width}x{height}x{channels} {page.dtype.name} {zlib.crc32(page.tobytes()):08x}")


def write(name: str, pixels: np.ndarray, **options: Any) -> None:
    channels = np.atleast_3d(pixels).shape[2]
    options = {"photometric": "rgb" if channels > 2 else "minisblack", "metadata": None, **options}
    if channels % 2 == 0:
        options.setdefault("extrasamples", ["unassalpha"])
    tifffile.imwrite(name, np.moveaxis(pixels, 2, 0) if "planarconfig" in options else pixels, **options)


def tiff(name: str, pixels: np.ndarray, copy: str = "", **options: Any) -> None:
    write(plain if copy else name, pixels, **options)
    if copy:
        subprocess.run(["tiffcp", *copy.split(), plain, name], check=True)
    expect(name, pixels)


def lossy(name: str, mode: str) -> None:
    Path(name + ".want").write_bytes(PIL.Image.open(name).convert(mode).tobytes())


tiles = "-t -w 16 -l 16"
tiff("rgb_strips.tif", noise("u1", 3), rowsperstrip=4)
tiff("rgb_tiles.tif", noise("u1", 3), tile=(16, 16))
tiff("rgba_big_endian.tif", noise("u2", 4), byteorder=">", rowsperstrip=5)
tiff("bigtiff_big_endian.tif", noise("i4"), byteorder=">", bigtiff=True, tile=(16, 16))
tiff("planar.tif", noise("u2", 3), planarconfig="separate", rowsperstrip=7)
tiff("planar_deflate_tiles.tif", noise("i2", 3), planarconfig="separate", tile=(16, 16), compression="zlib", predictor=True)
tiff("grey_alpha_lzw.tif", noise("u1", 2), "-c lzw:2 -r 3")
tiff("lzw_big_endian.tif", noise("u2", 3), f"-c lzw:2 -B {tiles}")
tiff("packbits.tif", noise("i1") >> 6, "-c packbits -r 6")
tiff("zstd.tif", noise("u4"), "-c zstd:2 -r 8 -8")
tiff("float_predictor.tif", noise("f4", 3), f"-c zip:3 {tiles}")
tiff("double_predictor.tif", noise("f8"), "-c lzw:3 -r 4")
tiff("half.tif", noise("f2", 2), byteorder=">")

bits = noise("u1") > 127
for name, copy in [("bits.tif", "-r 4"), ("bits_tiles.tif", f"-c zip {tiles}")]:
    tiff(name, bits, copy)
    expect(name, bits.astype("u1") * 255)
write("bits_white.tif", bits, photometric="miniswhite")
expect("bits_white.tif", bits.astype("u1") * 255)
grey = noise("u2")
write("white.tif", grey, photometric="miniswhite")
expect("white.tif", 65535 - grey)

indexes, colours = noise("u1"), rng.integers(0, 65536, (3, 256)).astype("u2")
write("palette.tif", indexes, photometric="palette", colormap=(colours >> 8) * 257, compression="zlib", rowsperstrip=4)
expect("palette.tif", (colours >> 8).astype("u1").T[indexes])
write("palette_deep.tif", indexes, photometric="palette", colormap=colours)
expect("palette_deep.tif", colours.T[indexes])
write("palette_green.tif", indexes, photometric="palette", colormap=np.outer([0, 256, 0], range(256)).astype("u2"))
expect("palette_green.tif", indexes)
write("imagej_fire.tif", indexes, photometric="palette", colormap=colours, description="ImageJ=1.54f\n")
expect("imagej_fire.tif", indexes)
write("imagej_mask.tif", indexes, photometric="miniswhite", description="ImageJ=1.54f\n")
expect("imagej_mask.tif", indexes)

straight = np.dstack([noise("u1", 3) // 5 * 5, rng.choice([51, 255], (HEIGHT, WIDTH)).astype("u1")])
write("premultiplied.tif", np.dstack([straight[..., :3].astype(int) * straight[..., 3:] // 255, straight[..., 3]]).astype("u1"), extrasamples=["assocalpha"])
expect("premultiplied.tif", straight)

pages = [noise("u1", 3), noise("u2")[:7, :9], noise("f4")]
with tifffile.TiffWriter("pages.tif") as out:
    for page in pages:
        out.write(page, metadata=None)
        out.write(page[::4, ::4], subfiletype=1, metadata=None)
expect("pages.tif", *pages)
stack = np.stack([noise("u2") for _ in range(3)])
tifffile.imwrite("imagej.tif", stack, imagej=True, truncate=True, byteorder=">", metadata={"axes": "ZYX"})
expect("imagej.tif", *stack)
write("refused_cmyk.tif", noise("u1", 4)[:2], photometric="separated", extrasamples=None)
write("refused_preview.tif", noise("u1")[:2], subfiletype=1)

colour_stack = np.stack([noise("i2", 3) for _ in range(2)])
for name, array, held in [
    ("grey.npy", grey, [grey]),
    ("rgb.npy", pages[0], [pages[0]]),
    ("stack_big_endian.npy", stack.astype(">u2"), list(stack)),
    ("fortran.npy", np.asfortranarray(pages[2].astype(">f8")), [pages[2]]),
    ("fortran_stack.npy", np.asfortranarray(colour_stack), list(colour_stack)),
    ("bool.npy", bits, [bits.astype("u1") * 255]),
    ("half.npy", pages[2].astype("f2"), [pages[2].astype("f2")]),
    ("int64.npy", grey.astype("i8") - 30000, [grey.astype("i4") - 30000]),
    ("uint64.npy", grey.astype("u8") << 16, [grey.astype("u4") << 16]),
]:
    np.save(name, array)
    expect(name, *held)
np.save("refused_large.npy", np.array([[1, 2**31]]))
np.save("refused_complex.npy", np.zeros((2, 2), "c8"))

for channels in range(1, 5):
    shallow, deep = noise("u1", channels), noise("u2", channels)
    PIL.Image.fromarray(shallow.squeeze()).save(f"shallow{channels}.png")
    expect(f"shallow{channels}.png", shallow)
    write(plain, deep.squeeze())
    subprocess.run(["vips", "pngsave", plain, f"deep{channels}.png", "--bitdepth=16", "--interlace", "--strip"], check=True)
    expect(f"deep{channels}.png", deep)
PIL.Image.fromarray(bits).save("bits.png")
expect("bits.png", bits.astype("u1") * 255)
PIL.Image.fromarray(indexes).save("keyed.png", transparency=int(indexes[0, 0]))
expect("keyed.png", indexes)
for name, mode, table, alpha in [
    ("palette.png", "RGB", rng.bytes(48), None),
    ("palette_alpha.png", "RGBA", rng.bytes(48), rng.bytes(16)),
    ("palette_grey.png", "L", bytes(np.repeat(indexes[0, :16], 3)), None),
]:
    picture = PIL.Image.fromarray(indexes % 16, "P")
    picture.putpalette(table)
    picture.save(name, transparency=alpha) if alpha else picture.save(name)
    expect(name, np.asarray(PIL.Image.open(name).convert(mode)))

y, x = np.mgrid[:HEIGHT, :WIDTH]
smooth = np.dstack([60 + 3 * x, 200 - 3 * y, 90 + x + y]).astype("u1")
for name, mode in [("grey.jpg", "L"), ("rgb.jpg", "RGB"), ("cmyk.jpg", "CMYK")]:
    PIL.Image.fromarray(smooth).convert(mode).save(name, quality=90, progressive=mode == "RGB")
    lossy(name, "L" if mode == "L" else "RGB")
for name, pixels, copy in [("jpeg_ycbcr.tif", smooth, f"-c jpeg {tiles}"), ("jpeg_rgb.tif", smooth, "-c jpeg:r -r 16"), ("jpeg_grey.tif", smooth[..., 0], "-c jpeg -r 8")]:
    write(plain, pixels)
    subprocess.run(["tiffcp", *copy.split(), plain, name], check=True)
    lossy(name, "RGB" if pixels.ndim == 3 else "L")

Path("want.json").write_text(json.dumps(want, indent=1) + "\n")
