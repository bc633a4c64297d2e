package frame

// Shape implements messages.Shaper: a reusable plan may depend on the Series, and on no other field.
func (m *Meta) Shape() any {
	if m == nil {
		return nil
	}
	return m.Series
}

// SeriesName implements messages.Member.
func (m *Meta) SeriesName() (series, channel string, ok bool) {
	if m == nil || m.Series == nil {
		return "", "", false
	}
	return m.Series.Name, m.Series.Channel, true
}
