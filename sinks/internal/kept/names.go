package kept

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pixelbaton/baton/internal/outfile"
)

// The places in a master's name.
const seriesPlace, channelPlace = "{series}", "{channel}"

var (
	masterName = regexp.MustCompile(`(?i)^(.+?)((_master)?\.(h5|hdf5|nxs))$`)
	places     = regexp.MustCompile(`\{[^{}]*\}`)
	notInName  = regexp.MustCompile(`^[.-]|[^\w.-]`)
)

// names gives masters their names. A stem is a path up to the suffix, and starts the name of every file of a master.
type names struct {
	// start is the part of a stem that has no places, such as the folder.
	start, template, suffix string
	options                 *Options
	eachSeries              bool

	// first is the lane that has the plain name.
	first *laneKey

	// earlier has the files that were there before the run, and only those may be replaced. A later list
	// would have the run's own, since workers write their first files before the master is made.
	earlier map[string]bool

	// taken has the last part of each stem that was found taken, since a detector may give every series one number.
	taken map[string]int
}

// splitName parts a master's name into its stem and its suffix.
func splitName(path string) (stem, suffix string, err error) {
	_, name := filepath.Split(path)
	parts := masterName.FindStringSubmatch(name)
	if parts == nil {
		return "", "", fmt.Errorf("%s is no name for a master, such as run_master.h5", path)
	}
	return parts[1], parts[2], nil
}

// namesOfSeries takes a path as it is. It knows no earlier files, and so replaces none.
func namesOfSeries(path string, options *Options) (*names, error) {
	const maxStem = 200 // which leaves room for the endings of all files within the 255 bytes of a name
	stem, suffix, err := splitName(path)
	if err != nil {
		return nil, err
	}
	if len(stem) > maxStem {
		return nil, fmt.Errorf("the name of %s has more than %d bytes", path, maxStem)
	}
	n := &names{start: strings.TrimSuffix(path, suffix), suffix: suffix, options: options, eachSeries: true, taken: map[string]int{}}
	return n, cannotWrite(path, os.MkdirAll(filepath.Dir(path), 0o777))
}

func newNames(path string, options *Options) (*names, error) {
	folder, name := filepath.Split(path)
	template, suffix, err := splitName(path)
	if err != nil {
		return nil, err
	}
	for _, place := range places.FindAllString(path, -1) {
		if place != seriesPlace && place != channelPlace || strings.Contains(folder, place) {
			return nil, fmt.Errorf("%s has %s, and only the file's name may have %s and %s", path, place, seriesPlace, channelPlace)
		}
	}
	n := &names{
		start: folder, template: template, suffix: suffix, options: options, eachSeries: options.Live || strings.Contains(name, seriesPlace),
		earlier: map[string]bool{}, taken: map[string]int{},
	}
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), outfile.CheckFolder(path)); err != nil {
		return nil, cannotWrite(path, err)
	}
	if options.Worker != "" {
		return n, nil
	}
	entries, err := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		n.earlier[folder+entry.Name()] = true
	}
	if places.MatchString(name) {
		return n, err
	}
	earlier, inputs := n.earlierOf(folder+n.template), outfile.NewInputs(options.Inputs)
	if err = cmp.Or(err, inputs.Check(path), checkReplaceable(earlier, inputs)); err == nil && earlier != nil && !options.Replace {
		err = fmt.Errorf("%s: %w", earlier[0], fs.ErrExist)
	}
	return n, err
}

// stemOf adds to the template what it lacks to tell a lane from the first.
func (n *names) stemOf(key laneKey) string {
	n.first = cmp.Or(n.first, &key)
	template := n.template
	if key.series != n.first.series && !strings.Contains(template, seriesPlace) {
		template += "_series" + seriesPlace // which sorts after the first
	}
	if key.channel != n.first.channel && !strings.Contains(template, channelPlace) {
		template += "_" + channelPlace
	}
	if key.unsummed {
		template += "_unsummed"
	}
	series := filepath.Base(key.series)
	if parts := masterName.FindStringSubmatch(series); parts != nil {
		series = parts[1]
	}
	return n.start + strings.NewReplacer(seriesPlace, label(series), channelPlace, label(key.channel)).Replace(template)
}

// label keeps a detector's text from leading out of the folder.
func label(text string) string {
	const maxLength = 64
	return cmp.Or(notInName.ReplaceAllString(text[:min(len(text), maxLength)], "_"), "default")
}

// create makes a lane's next master, under the first name that is free.
func (n *names) create(stem string, parts *int) (file *os.File, own string, err error) {
	if *parts == 0 && n.options.Replace {
		n.removeEarlier(stem)
	} else if *parts == 0 && !n.options.Live && n.earlier[stem+n.suffix] { // files can be read again
		return nil, "", fmt.Errorf("%s: %w", stem+n.suffix, fs.ErrExist)
	}
	skipped := *parts < n.taken[stem]
	for *parts = max(*parts, n.taken[stem]); ; skipped = true {
		if *parts++; *parts == 1 {
			own = stem
		} else {
			own = fmt.Sprintf("%s_part%d", stem, *parts)
		}
		if exists(own+".geom") || exists(own+".lst") || exists(own+"_data_000001.h5") {
			continue
		}
		if file, err = createNew(own + n.suffix); errors.Is(err, fs.ErrExist) {
			continue
		}
		if err == nil && skipped {
			n.taken[stem] = *parts
			n.options.Notify(fmt.Sprintf("the name %s is taken, so the frames go to %s", stem+n.suffix, own+n.suffix))
		}
		return file, own, cannotWrite(own+n.suffix, err)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func createNew(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		outfile.Lock(file)
	}
	return file, err
}
