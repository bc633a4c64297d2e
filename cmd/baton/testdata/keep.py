"""Inputs for the tests of --keep, and a reader of kept files that shares nothing with Baton."""
# It runs after internal/testkit/filetest/prelude.py, and uses its names.
# ruff: noqa: F821
import contextlib
import glob  # noqa: F401
import json
import zlib

H, W = 48, 64
BEAM, AXES = "entry/instrument/beam/incident_wavelength", "entry/sample/transformations/"


def shots(pattern, dtype="u2", shape=(H, W)):
    """A frame for each letter: x is a hit, with 20 spots, and any other has only noise."""
    frames = rng.poisson(1, (len(pattern), *shape))
    for frame in (frame for frame, letter in zip(frames, pattern) if letter == "x"):
        for y in range(5, 45, 11):
            for x in range(5, 60, 12):
                frame[y : y + 2, x : x + 2] += rng.integers(60, 90, (2, 2))
    return frames.astype(dtype)


def put(path, value, units, **attributes):
    f.pop(path, None)
    f[path] = value
    f[path].attrs.update(attributes, units=units)


def shift(path, value, vector, on=".", **more):
    put(path, value, "mm", transformation_type="translation", vector=vector, depends_on=on, **more)


def turn(path, value, vector, on="."):
    put(path, value, "deg", transformation_type="rotation", vector=vector, depends_on=on)


def module(name, corner, on, origin=(0, 0), size=(H, W), fast=(-1, 0, 0), slow=(0, -1, 0)):
    path = "/" + D + name
    f.create_group(path).attrs["NX_class"] = "NXdetector_module"
    f[path + "/data_origin"], f[path + "/data_size"] = origin, size
    shift(path + "/module_offset", 0, [1, 0, 0], on, offset=corner, offset_units="mm")
    shift(path + "/fast_pixel_direction", 0.172, fast, path + "/module_offset")
    shift(path + "/slow_pixel_direction", 0.172, slow, path + "/module_offset")


@contextlib.contextmanager
def rotation(name, frames, count=None, **storage):
    """Write a sweep of half a degree a frame. With no frames, the caller writes so many."""
    global f
    with h5py.File(name, "w") as f:
        if frames is not None:
            count = len(frames)
            f.create_dataset(DATA, data=frames, **storage) if storage else direct(f, frames)
        put(D + "distance", 0.05, "m"), put(D + "x_pixel_size", 172e-6, "m"), put(D + "y_pixel_size", 172e-6, "m")
        put(D + "beam_center_x", 30.5, "pixel"), put(D + "beam_center_y", 22.25, "pixel"), put(BEAM, 0.98, "angstrom")
        put(D + "sensor_thickness", 450e-6, "m"), put(D + "count_time", 0.09, "s"), put(D + "frame_time", 0.1, "s")
        f[D + "sensor_material"], f[D + "saturation_value"], f["entry/start_time"] = "Si", 120, "2024-05-06T07:08:09Z"
        f[D + "pixel_mask"] = np.tile(np.arange(W) == 11, (H, 1)).astype("u4")
        turn(AXES + "omega", 10 + 0.5 * np.arange(count), [-1, 0, 0])
        f["entry/sample/depends_on"] = "/" + AXES + "omega"
        yield f


def sweep(name, frames, **storage):
    with rotation(name, frames, **storage):
        return frames


def cbf(name, frame, number):
    import fabio.cbfimage

    lines = [
        "Detector: PILATUS 100K, S/N 1-0001", f"2024-05-06T07:08:{number:02}.250", "Pixel_size 172e-6 m x 172e-6 m",
        "Silicon sensor, thickness 0.000320 m", "Exposure_time 0.9 s", "Count_cutoff 120 counts", "Wavelength 0.98 A",
        "Detector_distance 0.05 m", "Beam_xy (30.50, 22.25) pixels", f"Start_angle {number / 2} deg.", "Angle_increment 0.5 deg.",
    ]
    header = {"_array_data.header_convention": "PILATUS_1.2", "_array_data.header_contents": "\r\n".join("# " + s for s in lines)}
    fabio.cbfimage.CbfImage(frame, header).write(name)


def chunk_of(name, row):
    with h5py.File(name) as file:
        return file[DATA].id.read_direct_chunk((row, 0, 0))[1]


def spoil(name, row, change):
    """Store what change makes of a chunk, and return that."""
    chunk = change(chunk_of(name, row))
    with h5py.File(name, "r+") as file:
        file[DATA].id.write_direct_chunk((row, 0, 0), chunk)
    return chunk


def flip(name, row):
    """Change a bit that LZ4 cannot notice, since a block ends with literals."""
    with h5py.File(name) as file:
        place = file[DATA].id.get_chunk_info_by_coord((row, 0, 0))
    with open(name, "r+b") as file:
        file.seek(place.byte_offset + place.size - 1)
        last = file.read(1)[0]
        file.seek(-1, 1)
        file.write(bytes([last ^ 1]))


def opened(name):
    return h5py.File(name, locking=False)


def column(name, path):
    with opened(name) as file:
        data = file["entry/" + path]
        return np.asarray(data.asstr()[()] if h5py.check_string_dtype(data.dtype) else data[()]).tolist()


def places(name):
    """The data file and the row in it of each row of a master."""
    def rows(space, count):
        if space.get_select_type() == h5py.h5s.SEL_ALL:
            return range(count)
        return [row for first, last in space.get_select_hyper_blocklist().astype(int) for row in range(first[0], last[0] + 1)]

    with opened(name) as file:
        found, count = {}, len(file[DATA])
        for source in file[DATA].virtual_sources() if count else []:
            here, path = rows(source.vspace, count), os.path.join(os.path.dirname(name), source.file_name)
            found |= {row: (path, int(there)) for row, there in zip(here, rows(source.src_space, len(here)))}
        return [found[row] for row in range(count)]


def chunks(name):
    """The chunk of each row of a master, which must have its checksum unless it is marked as damaged."""
    found, status = [], column(name, "frames/status")
    with contextlib.ExitStack() as stack:
        rows = places(name)
        files = {path: stack.enter_context(opened(path)) for path in {path for path, _ in rows}}
        for (path, row), state in zip(rows, status):
            found.append(files[path][DATA].id.read_direct_chunk((row, 0, 0))[1])
            assert files[path]["entry/data/crc32"][row] == (-1 if state == "damaged" else zlib.crc32(found[-1])), (path, row)
    return found


def unshuffled(chunk, shape, dtype):
    size, block = struct.unpack_from(">QI", chunk)
    at, left, parts = 12, size - size % (8 * dtype.itemsize), []
    while left:
        (length,), room = struct.unpack_from(">I", chunk, at), ctypes.create_string_buffer(min(block, left))
        assert ctypes.CDLL("liblz4.so.1").LZ4_decompress_safe(chunk[at + 4 :], room, length, len(room)) == len(room)
        planes = np.unpackbits(np.frombuffer(room.raw, "u1").reshape(8 * dtype.itemsize, -1), axis=1, bitorder="little")
        parts.append(np.packbits(planes.T, axis=1, bitorder="little").tobytes())
        at, left = at + 4 + length, left - len(room)
    return np.frombuffer(b"".join([*parts, chunk[at:]]), dtype).reshape(shape)


def pixels(name):
    with opened(name) as file:
        shape, dtype = file[DATA].shape[1:], file[DATA].dtype
    return np.array([unshuffled(chunk, shape, dtype) for chunk in chunks(name)])


def same(got, want):
    np.testing.assert_equal(got, want)


def holds(name, frames, numbers):
    """A master has just these of a run's frames."""
    same(column(name, "frames/frame"), list(numbers))
    same(pixels(name), frames[list(numbers)])


def cbor(value):
    """Encode a value. A tuple is a tag and its content."""
    def head(kind, number):
        return struct.pack(">BI", kind << 5 | 26, number)

    if isinstance(value, dict):
        return head(5, len(value)) + b"".join(cbor(key) + cbor(item) for key, item in value.items())
    if isinstance(value, tuple):
        return head(6, value[0]) + cbor(value[1])
    if isinstance(value, list):
        return head(4, len(value)) + b"".join(map(cbor, value))
    if isinstance(value, str):
        return head(3, len(value)) + value.encode()
    return head(2, len(value)) + value if isinstance(value, bytes) else head(0, value)


class Detector:
    """Plays Stream V1, or sends any message, at the address that it writes to a file."""

    def __init__(self):
        import zmq

        self.socket = zmq.Context().socket(zmq.PUSH)
        self.socket.sndtimeo = 60_000  # so that a run that has ended fails its test, and does not hang it
        with open("address", "w") as file:
            file.write("tcp://127.0.0.1:%d" % self.socket.bind_to_random_port("tcp://127.0.0.1"))
        pause()

    def send(self, *parts):
        self.socket.send_multipart([json.dumps(p).encode() if isinstance(p, dict) else p for p in parts])

    def start(self, series, count):
        self.series = series
        self.send({"htype": "dheader-1.0", "series": series, "header_detail": "basic"}, {
            "nimages": count, "ntrigger": 1, "wavelength": 0.98, "detector_distance": 0.05, "x_pixel_size": 172e-6, "y_pixel_size": 172e-6,
            "beam_center_x": 30.5, "beam_center_y": 22.25, "countrate_correction_count_cutoff": 120})

    def image(self, number, frame, chunk=None):
        chunk = chunk or bitshuffle(frame)
        self.send({"htype": "dimage-1.0", "series": self.series, "frame": number, "hash": ""},
                  {"htype": "dimage_d-1.0", "shape": frame.shape[::-1], "type": frame.dtype.name, "encoding": f"bs{8 * frame.itemsize}-lz4<", "size": len(chunk)},
                  chunk, {"htype": "dconfig-1.0", "start_time": number * 10**8, "stop_time": number * 10**8 + 10**7, "real_time": 10**7})

    def end(self):
        self.send({"htype": "dseries_end-1.0", "series": self.series})

    def play(self, series, frames):
        self.start(series, len(frames))
        for number, frame in enumerate(frames):
            self.image(number, frame)
        self.end()
