"""Writes pictures, pipelines, and what scipy and numpy make of them in float64, to the current folder."""
import json

import numpy as np
from scipy import ndimage

HEIGHT, WIDTH = 451, 523
random = np.random.default_rng(17)
pictures, cases = {}, []


def picture(name, array):
    np.save(name + ".npy", array)
    pictures[name] = array


def blobs(*channels):
    """From 0 to 1, with shapes of all sizes and some grain."""
    shape, flat = (HEIGHT, WIDTH, *channels), [0] * len(channels)
    smooth = sum(sigma * ndimage.gaussian_filter(random.normal(size=shape), [sigma, sigma, *flat]) for sigma in (2, 9))
    return np.clip(0.5 + smooth / 2.5 + random.normal(0, 0.03, shape), 0, 1)


picture("u8", (blobs() * 255).astype("u1"))
picture("u16", (blobs() * 65535).astype("u2"))
picture("i16", (blobs() * 65535 - 32768).astype("i2"))
picture("i32", (2**30 + blobs() * 5000).astype("i4"))  # too close together for a float32
picture("u32", (blobs() * (2**32 - 1)).astype("u4"))
picture("f32", (blobs() * 2 - 0.7).astype("f4"))
picture("rgb", (blobs(3) * 255).astype("u1"))
picture("rgba", (blobs(4) * 65535).astype("u2"))
picture("noise", random.integers(0, 65536, (HEIGHT, WIDTH)).astype("u2"))
picture("holes", np.where(random.random((HEIGHT, WIDTH)) < 0.01, np.nan, 1e4 + blobs()).astype("f4"))
picture("stack", random.integers(0, 65536, (7, 41, 53)).astype("u2"))
picture("tiny", random.integers(0, 65536, (3, 2)).astype("u2"))
rows, columns = np.mgrid[:HEIGHT, :WIDTH]
# Teeth that join only at the bottom, a ring, and lines that touch only by corners.
picture("maze", ((columns % 4 == 0) & (columns < 200) | (rows == HEIGHT - 1) & (columns < 200) | (columns > 210) & (
    (abs(np.hypot(rows - 220, columns - 370) - 90) < 1) | ((rows + columns) % 37 == 0) | ((rows - columns) % 101 == 0))).astype("u2"))


def node(module, **settings):
    return f'[[node]]\nmodule = "{module}"\n' + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())


def case(source, nodes, want=None, sample=None, within=0.0, values=None):
    """An integer sample is the float64 one, clipped, within half a count more than the tolerance."""
    entry = {"Name": f"{source} " + " ".join(nodes.replace("[[node]]\nmodule = ", "").replace('"', "").split()).replace(" = ", "="),
             "Input": source + ".npy", "Pipeline": "version = 1\n" + nodes, "Values": values, "Large": source not in ("stack", "tiny")}
    if want is not None:
        kind, want = np.dtype(sample or pictures[source].dtype), np.asarray(want, "f8")
        if kind.kind != "f":
            want, within = np.clip(want, np.iinfo(kind).min, np.iinfo(kind).max), within and within + 0.5
        want.tofile(f"{len(cases)}.want")
        entry |= {"Want": f"{len(cases)}.want", "Sample": kind.name, "Within": within, "Width": want.shape[2 if source == "stack" else 1]}
    cases.append(entry)


def real(source):
    return pictures[source].astype("f8")


def each(source, work):
    a = real(source)
    return work(a) if a.ndim == 2 else np.stack([work(a[..., c]) for c in range(a.shape[2])], -1)


def near(source):
    """The tolerance for weighted sums."""
    return 1e-6 * np.nanmax(np.abs(real(source))) if pictures[source].itemsize == 4 else 0.1


def mixed(source):
    return "f4" if pictures[source].itemsize == 4 else None


EDGES = [{"edge": "reflect"}, {"edge": "mirror"}, {"edge": "constant", "fill": 90}]


def mode(settings):
    return {"mode": settings.get("edge", "nearest"), "cval": settings.get("fill", 0)}


def neighbourhoods():
    for source, radius, edge in [*[(s, 1, {}) for s in ("u8", "u16", "i16", "i32", "u32", "f32", "rgb")], ("rgba", 2, {}), ("f32", 4, {}),
                                 *[(s, 3, e) for e in EDGES for s in ("u16", "tiny")], ("tiny", 25, {})]:
        size = 2 * radius + 1
        case(source, node("median", radius=radius, **edge), each(source, lambda a: ndimage.median_filter(a, size, **mode(edge))))
        case(source, node("gaussian", sigma=radius * 0.8, **edge), each(source, lambda a: ndimage.gaussian_filter(a, radius * 0.8, **mode(edge))),
             mixed(source), near(source))
    operations = {"erode": ndimage.grey_erosion, "dilate": ndimage.grey_dilation, "open": ndimage.grey_opening, "close": ndimage.grey_closing}
    for name, operation in operations.items():
        for source, radius, shape, edge in [("u8", 1, "square", {}), ("rgb", 2, "square", EDGES[2]), ("u32", 1, "disk", EDGES[1]), ("f32", 5, "disk", {})]:
            y, x = np.mgrid[-radius:radius + 1, -radius:radius + 1]
            footprint = (x * x + y * y <= radius * radius) | (shape == "square")
            case(source, node(name, radius=radius, shape=shape, **edge), each(source, lambda a: operation(a, footprint=footprint, **mode(edge))))
    for source, shape, edge in [("rgb", (3, 3), {}), ("u16", (4, 6), EDGES[0]), ("f32", (1, 7), EDGES[2])]:
        kernel = random.integers(-3, 9, shape)
        case(source, node("convolve", kernel=kernel.tolist(), divisor=int(abs(kernel).sum()), offset=0.25, **edge),
             each(source, lambda a: ndimage.convolve(a, kernel / abs(kernel).sum(), **mode(edge)) + 0.25), within=max(near(source), 1e-4))
    for source in ("u16", "rgb", "f32"):
        y, x = (each(source, lambda a: ndimage.sobel(a, axis, mode="nearest")) for axis in (0, 1))
        for direction, want in {"x": x, "y": y, "magnitude": np.hypot(x, y)}.items():
            case(source, node("sobel", direction=direction), want, "f4", 2e-6 * real(source).max())
        detail = real(source) - each(source, lambda a: ndimage.gaussian_filter(a, 2, mode="nearest", truncate=3))
        weak = 0.02 * {"u16": 65535, "rgb": 255, "f32": 1}[source]
        case(source, node("sharpen", radius=2, amount=1.5, threshold=2), real(source) + 1.5 * (detail - np.clip(detail, -weak, weak)), within=near(source))


def resampled(a, size, curve, reach):
    for axis, to in enumerate(size):
        shrink = max(a.shape[axis] / to, 1)
        distance = abs((np.arange(to)[:, None] + 0.5) * a.shape[axis] / to - 0.5 - np.arange(a.shape[axis])) / shrink
        weights = np.where(distance < reach, curve(distance), 0)
        a = np.moveaxis(np.tensordot(weights / weights.sum(1, keepdims=True), a, (1, axis)), 0, axis)
    return a


def mitchell(x, b=1 / 3, c=1 / 3):
    return np.where(x < 1, (12 - 9 * b - 6 * c) * x**3 + (-18 + 12 * b + 6 * c) * x**2 + 6 - 2 * b,
                    (-b - 6 * c) * x**3 + (6 * b + 30 * c) * x**2 + (-12 * b - 48 * c) * x + 8 * b + 24 * c)


def geometry():
    for source in ("u16", "rgb", "rgba", "i32"):
        a = real(source)
        case(source, node("crop", left=7, top=11, width=500), a[11:, 7:507])
        for direction, want in {"horizontal": a[:, ::-1], "vertical": a[::-1], "both": a[::-1, ::-1], "diagonal": a.swapaxes(0, 1)}.items():
            case(source, node("flip", direction=direction), want)
        squares = a[:450, :522].reshape(150, 3, 174, 3, *a.shape[2:])
        case(source, node("bin", factor=3), squares.mean((1, 3)), mixed(source), near(source))
        case(source, node("bin", factor=3, sum=True), squares.sum((1, 3)), "f4", 9 * near(source) if source == "i32" else 0)
    for source, scale in [("rgb", 0.9), ("u16", 0.07), ("f32", 1.3), ("rgba", 0.5)]:
        case(source, node("resize", scale=scale), resampled(real(source), [int(side * scale + 0.5) for side in (HEIGHT, WIDTH)], mitchell, 2), within=near(source))
    for order, name in enumerate(("nearest", "linear")):
        case("u16", node("resize", scale=3, filter=name), ndimage.zoom(real("u16"), 3, order=order, mode="nearest", grid_mode=True), within=0.1)
        for source, edge in [("noise", {}), ("rgb", EDGES[2])]:
            matrix = [[0.8137, -0.43219, 90.257133], [0.37713, 1.0931, -130.707133]]
            swapped = [[matrix[1][1], matrix[1][0], matrix[1][2]], [matrix[0][1], matrix[0][0], matrix[0][2]]]
            beyond = {"mode": "grid-constant" if edge else "nearest", "cval": 90}
            case(source, node("warp", matrix=matrix, width=600, height=400, filter=name, **edge),
                 each(source, lambda a: ndimage.affine_transform(a, np.array(swapped), output_shape=(400, 600), order=order, **beyond)), within=0.1)
    case("i32", node("resize", scale=2, filter="nearest"), real("i32").repeat(2, 0).repeat(2, 1))
    case("u32", node("warp", matrix=[[1, 0, 3.2], [0, 1, 0]], filter="nearest", edge="constant", fill=7), np.pad(real("u32")[:, 3:], [(0, 0), (0, 3)], constant_values=7))
    # The measurement and the picture come from different parts of the source.
    for move, want in [(node("flip", direction="both"), real("f32")[::-1, ::-1]), (node("crop", width=9, height=5), real("f32")[:5, :9])]:
        case("f32", node("statistics") + move, want, values={"mean": real("f32").mean()})
    case("f32", node("warp", rotate=30), ndimage.rotate(real("f32"), -30, reshape=False, order=1, mode="nearest"), within=near("f32"))
    case("u16", node("warp", rotate=90, width=HEIGHT, height=WIDTH), np.rot90(real("u16"), -1))


def otsu(a, bins=None):
    """By trying each split, for the least variance within its sides."""
    a = a[np.isfinite(a)]
    if bins:
        counts, edges = np.histogram(a, bins)
        levels = (edges[1:] + edges[:-1]) / 2
    else:
        levels, counts = np.unique(a, return_counts=True)
    centred = levels - levels.mean()
    n, s, q = (np.cumsum(counts * centred**power) for power in range(3))
    return levels[np.argmin(q[-1] - s[:-1]**2 / n[:-1] - (s[-1] - s[:-1])**2 / (n[-1] - n[:-1]))]


def points():
    a, b = real("u16"), real("noise")
    case("u16", node("convert", sample="uint8", rescale=True), a / 257, "u1", 0.01)
    case("f32", node("convert", sample="uint16", rescale=True), real("f32") * 65535, "u2", 0.01)
    case("rgb", node("convert", sample="int16", scale=-200, offset=7), real("rgb") * -200 + 7, "i2")
    case("holes", node("convert", sample="uint16"), np.nan_to_num(np.rint(real("holes"))), "u2")
    other = node("load", name="other", file="noise.npy")
    with np.errstate(all="ignore"):
        for name, want in {"add": a + b, "subtract": a - b, "difference": abs(a - b), "min": np.minimum(a, b), "max": np.maximum(a, b)}.items():
            case("u16", other + node("arithmetic", operation=name, inputs=["source", "other"]), want)
        case("u16", other + node("arithmetic", operation="divide", inputs=["source", "other"]), (a / b).astype("f4"), "f4")
    case("rgb", other + node("arithmetic", operation="multiply", inputs=["source", "other"]), real("rgb") * b[..., None], "f4")
    table = random.integers(0, 256, 200)
    case("rgb", node("lookup", table=table.tolist()), table[np.minimum(pictures["rgb"], 199)])
    knots = [[1000, 65535], [20000, 30000], [20001, 10], [60000, 50000]]
    case("u16", node("lookup", points=knots), np.interp(a, *np.transpose(knots)), within=0.01)
    case("rgba", node("channels"), real("rgba") @ [0.299, 0.587, 0.114, 0], within=0.02)
    case("rgb", node("channels", pick=[2, 2, 0, 1]), real("rgb")[..., [2, 2, 0, 1]])
    case("rgb", node("channels", mix=[[1, -1, 0], [0.5, 0, 0.25]]), real("rgb") @ [[1, 0.5], [-1, 0], [0, 0.25]], within=0.01)
    # Each step of a chain rounds and clips as it would alone.
    chained = (np.rint(a * 1.5).clip(0, 65535) - b).clip(0)
    case("u16", other + node("arithmetic", operation="multiply", value=1.5, inputs=["source"], name="gain")
         + node("arithmetic", operation="subtract", inputs=["gain", "other"]) + node("threshold", level=9000), 255 * (chained > 9000), "u1")
    case("u16", node("convert", sample="float32") + node("lookup", points=[[0, 0], [65535, 255]], sample="uint8"), a / 257, "u1", 0.01)
    for source, level in [("u8", 127), ("u16", 36000.5), ("i16", -3), ("i32", 2**30 + 2501), ("u32", 2**31 + 1), ("u32", -1), ("f32", float(real("f32")[5, 5]) - 1e-12),
                          ("rgb", 100), ("holes", 10000.5)]:
        case(source, node("threshold", level=level), 255 * (real(source) > level), "u1")
        case(source, node("threshold", level=level, below=True), 255 * (real(source) <= level), "u1")
    for source in ("u8", "u16", "i16", "i32", "rgb", "f32", "holes"):
        level = otsu(real(source), 256 if pictures[source].dtype.kind == "f" else None)
        kept = np.float32(level) if pictures[source].dtype.kind == "f" else level
        kept = np.nextafter(kept, np.float32(-np.inf)) if float(kept) > level else kept
        case(source, node("threshold"), 255 * (real(source) > level), "u1", values={"level": float(kept)})


def objects(source, nodes, mask, intensity, corners=False, least=0):
    labels, count = ndimage.label(mask, np.ones((3, 3)) if corners else None)
    large = np.bincount(labels.ravel()) >= least
    large[0] = False
    labels, count = (np.cumsum(large) * large)[labels], int(large.sum())
    index = np.arange(1, count + 1)
    figures = zip(index, ndimage.sum_labels(mask, labels, index), ndimage.center_of_mass(mask, labels, index), ndimage.find_objects(labels),
                  *(measure(intensity, labels, index) for measure in (ndimage.sum_labels, ndimage.mean, ndimage.minimum, ndimage.maximum)))
    listed = [{"label": int(label), "area": area, "x": x, "y": y, "left": across.start, "top": down.start, "width": across.stop - across.start,
               "height": down.stop - down.start, "intensity": total, "mean": mean, "min": low, "max": high}
              for label, area, (y, x), (down, across), total, mean, low, high in figures]
    case(source, nodes, labels, "i4", values={"objects": count, "object_list": listed})
    return labels


def measurements():
    for source in ("u16", "rgb", "i32", "u32", "holes"):
        a = real(source)
        figures = [{"min": np.nanmin(c), "max": np.nanmax(c), "mean": np.nanmean(c), "std": np.nanstd(c)} for c in (a, *np.atleast_3d(a).T)]
        case(source, node("statistics"), values={"count": int(np.isfinite(a).sum()), "sum": np.nansum(a), **figures[0], "channels": figures[1:]})
    for source, settings, span in [("rgb", {}, (0, 256)), ("u16", {"bins": 8192}, (0, 65536)), ("i16", {"bins": 10, "range": [-100, 900]}, (-100, 900)),
                                   ("holes", {"bins": 37}, (np.nanmin(real("holes")), np.nanmax(real("holes"))))]:
        counts = [np.histogram(c[np.isfinite(c)], settings.get("bins", 256), span)[0] for c in np.atleast_3d(real(source)).T]
        case(source, node("histogram", **settings), values={"histogram": {"min": span[0], "max": span[1], "counts": np.concatenate(counts).tolist()}})

    a = real("u16")
    smooth = ndimage.median_filter(a, 3, mode="nearest")
    found = node("median", radius=1) + node("threshold", level=36000)
    labels = objects("u16", found + node("objects"), smooth > 36000, smooth)
    case("u16", found + node("objects") + node("dilate", radius=2) + node("flip", direction="diagonal"), ndimage.grey_dilation(labels, 5, mode="nearest").T, "i4")
    objects("u16", found + node("open") + node("objects", inputs=["open", "source"], min_area=40),
            ndimage.grey_opening(1 * (smooth > 36000), 3, mode="nearest") > 0, a, least=40)
    objects("f32", node("convert", scale=4) + node("threshold", level=2) + node("objects"), real("f32") > 0.5, 4 * real("f32"))
    objects("i32", node("threshold") + node("objects"), real("i32") > otsu(real("i32")), real("i32"))
    objects("u16", node("threshold", level=70000) + node("objects"), a > 70000, a)
    objects("u16", node("threshold", level=-1) + node("objects"), a > -1, a)
    for connectivity, level in [(4, 27000), (8, 39000)]:  # where clusters begin to span the picture
        joined = node("objects", connectivity=connectivity)
        objects("maze", joined, real("maze") > 0, real("maze"), connectivity == 8)
        objects("noise", node("threshold", level=level) + joined, real("noise") > level, real("noise"), connectivity == 8)
        # A wide dilation of nothing has the picture cut into columns too.
        wide = node("convert", scale=0, name="none") + node("dilate", radius=20) + node("arithmetic", inputs=["source", "dilate"])
        objects("noise", wide + node("threshold", level=level) + joined + "min_area = 3\n", real("noise") > level, real("noise"), connectivity == 8, 3)


def streams():
    a = real("stack")
    case("stack", node("mean"), np.cumsum(a, 0) / np.arange(1, 8)[:, None, None], "f4", 0.01)
    case("stack", node("maximum"), np.maximum.accumulate(a))
    shares = np.tril(0.25 * 0.75 ** np.subtract.outer(np.arange(7.0), np.arange(7.0)))
    shares[:, 0] *= 4
    case("stack", node("background", rate=0.25), np.tensordot(shares, a, 1), "f4", 0.02)


for group in (neighbourhoods, geometry, points, measurements, streams):
    group()
with open("cases.json", "w") as file:
    json.dump(cases, file)
