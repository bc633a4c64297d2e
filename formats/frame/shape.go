package frame

// Shape implements messages.Shaper: a reusable plan may depend on the Series, and on no other field.
func (m *Meta) Shape() any {
	if m == nil {
		return nil
	}
	return m.Series
}

// Locate implements messages.Indexer. Its outline stands for the File, and for that of the Index.
func (m *Meta) Locate() (index []byte, outline any) {
	if m == nil {
		return nil, nil
	}
	type inFile struct {
		file    string
		outline any
	}
	current := m.CurrentIndex()
	return current.Bytes(), inFile{m.File, current.Outline()}
}

// MarksPixels implements messages.Marker, for preprocessed frames.
func (*Meta) MarksPixels() {}

// SeriesName implements messages.Member.
func (m *Meta) SeriesName() (series, channel string, ok bool) {
	if m == nil || m.Series == nil {
		return "", "", false
	}
	return m.Series.Name, m.Series.Channel, true
}
