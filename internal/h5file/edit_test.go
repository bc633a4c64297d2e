package h5file

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

// The same edits are made to a file that libhdf5 has written, which then says what they should give.
func TestLibhdf5CanEditAFinishedFile(t *testing.T) {
	create(t)
	const files = 6
	for seed := range uint64(files) {
		m := newModel(must(Create(fmt.Sprintf("%d.h5", seed))), seed)
		deep := m.addTable("/deep", Shape{Element: int16(0), ChunkRows: 1})
		m.add(deep, []int{fanOut, fanOut * fanOut, 100}[seed%3], 1)
		for range 10 {
			m.steps(20)
			check(m.w.Flush())
		}
		m.w.Virtual("/virtual", int8(3)).Append("absent.h5", "/data", 0)
		check(m.w.Close())
	}
	printed := filetest.Python(t, ".", describer+fmt.Sprintf(`
def rebuild(item, to):
    for name in item.attrs:
        to.attrs.create(name, item.attrs[name], dtype=item.attrs.get_id(name).dtype)
    for name in item if isinstance(item, h5py.Group) else []:
        if not isinstance(link := item.get(name, getlink=True), h5py.HardLink):
            to[name] = link
        elif isinstance(d := item[name], h5py.Group):
            rebuild(d, to.create_group(name))
        else:
            grows = dict(chunks=d.chunks, maxshape=d.maxshape, fillvalue=None if d.dtype == object else d.fillvalue) if d.chunks else {}
            rebuild(d, to.create_dataset(name, data=d[()], dtype=d.dtype, **grows))

def edit(group, rng):
    for name in sorted(group):
        if rng.random() < 0.15 or not isinstance(group.get(name, getlink=True), h5py.HardLink):
            del group[name]
            continue
        item = group[name]
        for attribute in sorted(item.attrs)[::2]:
            item.attrs[attribute] = "corrected"
        for i in range(rng.integers(12)):
            item.attrs[f"new{i}"] = i
        if isinstance(item, h5py.Group):
            edit(item, rng)
            continue
        value = "edited" * rng.integers(30) if item.dtype == object else rng.integers(100)
        if item.chunks:
            item.resize([length + 70 * (most is None) // (1 + 20 * axis) for axis, (length, most) in enumerate(zip(item.shape, item.maxshape))])
            item[-71:] = value
        elif item.size and name != "virtual":
            item[()] = value
    for i in range(10):
        group[f"added{rng.integers(1 << 60)}"] = "text" * i

for seed in range(%d):
    with h5py.File(f"{seed}.h5") as ours, h5py.File("theirs.h5", "w") as theirs:
        rebuild(ours, theirs)
    for name in f"{seed}.h5", "theirs.h5":
        for turn in range(2):
            with h5py.File(name, "r+") as file:
                edit(file, np.random.default_rng([seed, turn]))
        with h5py.File(name) as file:
            describe(file)
`, files))
	all := strings.Split(strings.TrimSpace(printed), "\n\n")
	for i := range files {
		compare(t, all[2*i], all[2*i+1])
	}
}
