package vt

const (
	minTableLimit = 1024
	maxLinkBytes  = 1 << 20 // the total size of the hyperlinks on the screens
)

// tables gives small numbers to the styles and the grapheme clusters on the
// screens, which keeps a cell at eight bytes. Scrollback does not refer to them.
type tables struct {
	styles    []numberedStyle // the default is number 0
	recent    [256][4]uint32  // a cache of style numbers by hash; an evicted style gets a second number
	codes     []byte          // the styles, encoded for use in a [record]
	linkBytes int

	clusters []string
	joins    map[[2]content]content // caches the result of adding a rune to a cell

	renumbered []uint32 // compactTables reuses it
	limit      int      // the number of entries above which unused ones are dropped
}

type numberedStyle struct {
	style
	from, to uint32 // the style's range in codes
}

func newTables() tables {
	b := tables{joins: map[[2]content]content{}, limit: minTableLimit}
	b.addStyle(&style{})
	return b
}

func (b *tables) styleID(s *style) uint32 {
	if s.equal(&style{}) {
		return 0
	}
	hash := (uint32(s.fg)*31 + uint32(s.bg)*8191 + uint32(s.attributes)<<12 + uint32(s.underline)<<9 + uint32(len(s.link))<<16) * 0x9e3779b1
	bucket := &b.recent[hash>>24]
	for _, id := range bucket {
		if b.styles[id].equal(s) {
			return id
		}
	}
	*bucket = [...]uint32{b.addStyle(s), bucket[0], bucket[1], bucket[2]}
	return bucket[0]
}

func (b *tables) addStyle(s *style) uint32 {
	id, from := uint32(len(b.styles)), len(b.codes)
	b.codes = s.appendCode(b.codes)
	b.linkBytes += len(s.link)
	b.styles = append(b.styles, numberedStyle{style: *s, from: uint32(from), to: uint32(len(b.codes))})
	return id
}

// code returns a style, encoded for use in a [record].
func (b *tables) code(id uint32) []byte {
	s := &b.styles[id]
	return b.codes[s.from:s.to]
}

// cluster returns the content of a cell that shows text.
func (b *tables) cluster(text string) content {
	b.clusters = append(b.clusters, text)
	return clustered | content(len(b.clusters)-1)
}

// compactTablesIfLarge drops unused entries once there are many. It renumbers, so the
// caller must hold no cell or style number.
func (t *Terminal) compactTablesIfLarge() {
	if b := &t.tables; len(b.styles)+len(b.joins) > b.limit || b.linkBytes > 2*maxLinkBytes {
		t.compactTables()
	}
}

// compactTables drops unused entries. It reuses the slices, because the garbage from a flood of colours
// would let the heap, which is mostly scrollback, grow to twice its size.
func (t *Terminal) compactTables() {
	b := &t.tables
	old, clusters := b.styles, b.clusters
	b.renumbered = append(b.renumbered[:0], make([]uint32, len(old))...)
	ids := b.renumbered
	ids[0], ids[t.penID] = 1, 1 // at first, 1 only marks a style as used
	for c := range t.cells {
		ids[c.style] = 1
	}
	b.styles, b.codes, b.linkBytes, b.clusters = old[:0], b.codes[:0], 0, nil
	for i, s := range old {
		if ids[i] == 0 {
			continue
		}
		if b.linkBytes > maxLinkBytes {
			s.link = ""
		}
		ids[i] = b.addStyle(&s.style)
	}
	t.penID = ids[t.penID]
	for c := range t.cells {
		c.style = ids[c.style]
		if c.content&clustered != 0 {
			c.content = c.content&wide | b.cluster(clusters[c.content&valueMask])
		}
	}
	clear(old[len(b.styles):])
	clear(b.recent[:])
	clear(b.joins)
	b.limit = minTableLimit + 2*len(b.styles) + len(b.clusters)
}

// cells yields the cells of both screens.
func (t *Terminal) cells(yield func(*cell) bool) {
	for _, s := range [...]*screen{&t.main, &t.alt} {
		for _, r := range s.rows {
			for i := range r.cells {
				if !yield(&r.cells[i]) {
					return
				}
			}
		}
	}
}

// penChanged must follow each change to the pen.
func (t *Terminal) penChanged() {
	t.compactTablesIfLarge()
	t.penID = t.tables.styleID(&t.pen)
}

// blank returns what erasing leaves: an empty cell in the pen's background.
func (t *Terminal) blank() cell {
	if t.pen.bg == 0 {
		return cell{}
	}
	return cell{style: t.tables.styleID(&style{bg: t.pen.bg})}
}
