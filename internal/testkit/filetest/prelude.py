"""What every fixture's script may use. The encoders rest on the system's liblz4, libzstd and libblosc."""
import ctypes
import gzip
import os
import struct
import sys

import h5py
import numpy as np

rng = np.random.default_rng(1)
DATA, D = "entry/data/data", "entry/instrument/detector/"
DS = D + "detectorSpecific/"


def counts(shape, dtype="u2"):
    """Low counts, and one pixel in ten from the whole range."""
    native = np.dtype(dtype).newbyteorder("=")
    wide = rng.integers(np.iinfo(native).min, np.iinfo(native).max, shape, native, endpoint=True)
    return np.where(rng.random(shape) < 0.1, wide, rng.poisson(1, shape).astype(native)).astype(dtype)


def expect(name, array):
    np.ascontiguousarray(array, array.dtype.newbyteorder("<")).tofile(name + ".raw")


def keeps(written, stored, more_than, changing):
    """Check that a file has all of a stored one, which is left as old.h5. Names that end in changing may have other values."""
    with gzip.open(stored) as packed, open("old.h5", "wb") as unpacked:
        unpacked.write(packed.read())
    with h5py.File("old.h5") as old, h5py.File(written) as new:
        names = ["/"]
        old.visit(names.append)
        assert len(names) > more_than
        for name in names:
            for key, value in old[name].attrs.items():
                np.testing.assert_array_equal(new[name].attrs[key], value, f"{name}@{key}")
            if isinstance(old[name], h5py.Dataset):
                assert (new[name].dtype, new[name].shape) == (old[name].dtype, old[name].shape), name
                if not name.endswith(changing):
                    np.testing.assert_array_equal(new[name][()], old[name][()], name)


def pause():
    print(flush=True)
    sys.stdin.readline()


def lz4(data):
    room = ctypes.create_string_buffer(2 * len(data) + 64)
    size = ctypes.CDLL("liblz4.so.1").LZ4_compress_default(data, room, len(data), len(room))
    return room.raw[:size]


def zstd(data):
    room, size_t = ctypes.create_string_buffer(2 * len(data) + 128), ctypes.c_size_t
    size = ctypes.CDLL("libzstd.so.1").ZSTD_compress(room, size_t(len(room)), data, size_t(len(data)), 3)
    return room.raw[:size]


def blosc(frame, codec="lz4", shuffle=1):
    data, size_t = frame.tobytes(), ctypes.c_size_t
    room = ctypes.create_string_buffer(len(data) + 16)
    size = ctypes.CDLL("libblosc.so.1").blosc_compress_ctx(
        5, shuffle, size_t(frame.itemsize), size_t(len(data)), data, room, size_t(len(room)), codec.encode(), size_t(0), 1)
    return room.raw[:size]


def bitshuffle(frame, codec=lz4, block=0):
    pixels, block = np.ascontiguousarray(frame).ravel(), block or 8192 // frame.itemsize
    whole = pixels.size - pixels.size % 8
    parts = [struct.pack(">QI", frame.nbytes, block * frame.itemsize)] if codec else []
    for start in range(0, whole, block):
        part = pixels[start : min(start + block, whole)]
        bits = np.unpackbits(part.view(np.uint8).reshape(part.size, -1), axis=1, bitorder="little")
        planes = np.packbits(bits.T, axis=1, bitorder="little").tobytes()
        parts += [struct.pack(">I", len(codec(planes))), codec(planes)] if codec else [planes]
    return b"".join([*parts, pixels[whole:].tobytes()])


def direct(file, frames, encode=bitshuffle, filter=32008, values=None, path=DATA, depth=1, **settings):
    """Write finished chunks, as a detector does."""
    values = (0, 4, frames.itemsize, 0, 2) if values is None else values
    data = file.create_dataset(path, frames.shape, frames.dtype, chunks=(depth, *frames.shape[1:]),
                               compression=filter, compression_opts=values, allow_unknown_filter=True, **settings)
    for i in range(0, len(frames), depth):
        data.id.write_direct_chunk((i,) + (0,) * (frames.ndim - 1), encode(frames[i : i + depth]))
    return data


def data_file(name, frames, first=None):
    with h5py.File(name, "w") as file:
        data = direct(file, frames)
        if first is not None:
            data.attrs["image_nr_low"], data.attrs["image_nr_high"] = first + 1, first + len(frames)


def master(stem, files, **settings):
    """Write a DECTRIS master, and return it open. Settings go under detectorSpecific."""
    file = h5py.File(stem + "_master.h5", "w")
    for i in range(1, files + 1):
        file[f"entry/data/data_{i:06}"] = h5py.ExternalLink(f"{os.path.basename(stem)}_{i}.h5", DATA)
    for name, value in settings.items():
        file[DS + name] = value
    return file


def run(stem, lengths, absent=(), numbers=True, shape=(5, 7), **settings):
    """Write a master and those of its data files, counted from 1, that are not absent."""
    frames = counts((sum(lengths), *shape))
    for i, length in enumerate(lengths):
        first = sum(lengths[:i])
        if i + 1 not in absent:
            data_file(f"{stem}_{i + 1}.h5", frames[first : first + length], first if numbers else None)
    expect(stem + "_master.h5", frames)
    return master(stem, len(lengths), **settings)


