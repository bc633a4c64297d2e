"""Spells what h5py reads, as the model of the tests does."""
import zlib

import h5py
import numpy as np


def spell(values, dtype):
    """The type, the shape and a checksum. Strings are joined, each with a NUL at its end."""
    values = np.asarray(values, dtype)
    if h5py.check_string_dtype(dtype):
        name, data = h5py.check_string_dtype(dtype).encoding, b"".join((s.encode() if isinstance(s, str) else s) + b"\0" for s in values.flat)
    else:
        name, data = dtype.name, values.tobytes()
    return f"{name} [{' '.join(map(str, values.shape))}] {zlib.crc32(data):08x}"


def lines(item, path):
    for name in item.attrs:
        yield f"{path}@{name} {spell(item.attrs[name], item.attrs.get_id(name).dtype)}"
    if isinstance(item, h5py.Dataset):
        yield f"{path} {spell(item[()], item.dtype)}"
        return
    yield f"{path} group"
    for name in item:
        link, below = item.get(name, getlink=True), path.rstrip("/") + "/" + name
        if isinstance(link, h5py.HardLink):
            yield from lines(item[name], below)
        else:
            yield f"{below} -> {getattr(link, 'filename', '')}:{link.path}"


def describe(group):
    print(*sorted(lines(group, "/")), sep="\n", end="\n\n")
