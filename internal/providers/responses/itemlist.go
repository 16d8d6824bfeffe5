package responses

import "drover/internal/rawjson"

// itemList holds a reply's items in the order that they began.
type itemList struct {
	items []*outputItem
	// These index items[:indexed]. Most events are for the last item, and need neither.
	indexed int
	latest  map[itemName]*outputItem
	byID    map[string][]*outputItem
}

// itemName is an item's index, alone or with its id.
type itemName struct {
	id    string
	index int
}

func (l *itemList) add(id rawjson.Value, index int) *outputItem {
	it := &outputItem{id: id.String(), index: index, place: len(l.items)}
	l.items = append(l.items, it)
	return it
}

// find goes by id and then by index, since some servers get one of them wrong.
func (l *itemList) find(id rawjson.Value, index int) *outputItem {
	if len(l.items) == 0 {
		return l.add(id, index)
	}
	if last := l.items[len(l.items)-1]; last.index == index && id.Text().Is(last.id) {
		return last
	}
	l.updateIndex()
	name := id.String()
	if it := l.latest[itemName{name, index}]; it != nil {
		return it
	}
	if it := l.unmatched(name); it != nil {
		return it
	}
	if it := l.latest[itemName{index: index}]; it != nil {
		return it
	}
	return l.add(id, index)
}

func (l *itemList) updateIndex() {
	if l.latest == nil {
		l.latest, l.byID = map[itemName]*outputItem{}, map[string][]*outputItem{}
	}
	for _, it := range l.items[l.indexed:] {
		l.latest[itemName{index: it.index}] = it
		if it.id != "" {
			l.latest[itemName{it.id, it.index}] = it
			l.byID[it.id] = append(l.byID[it.id], it)
		}
	}
	l.indexed = len(l.items)
}

// unmatched returns the latest item of an id that the final output has not named yet, or nil.
func (l *itemList) unmatched(id string) *outputItem {
	for same := l.byID[id]; len(same) > 0; same = same[:len(same)-1] {
		if it := same[len(same)-1]; !it.inLastEvent {
			return it
		}
		l.byID[id] = same[:len(same)-1]
	}
	return nil
}
