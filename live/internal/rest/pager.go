package rest

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Item is something that a provider lists.
type Item interface {
	// Identity tells it from the list's other items. It is empty if the reply
	// lacked what every such item has.
	Identity() string

	// Size is about how many bytes it takes.
	Size() int64
}

// Page is one reply of a list. C is what asks for a page, such as a number or
// an address, and its zero value asks for the first.
type Page[T Item, C comparable] struct {
	Items []T
	Next  C // zero on the last page

	// Total is the length of the whole list. It is 0 unless the server gives one
	// that counts only what the caller can see.
	Total int
}

// ErrNoList is a reply that is JSON, but not the list that was asked for.
var ErrNoList = errors.New("the reply holds no list")

const (
	mostReadings   = 5
	mostEmptyPages = 20 // in a row; GitLab may empty a page of what the caller cannot see
)

// List reads every page of a list, once for each key.
//
// If an item leaves between two pages, the later ones move up, and one of them is
// never seen. Nothing in the replies need show that, since many servers send no
// total, and another item may have come meanwhile. So a list of several pages is
// read until a reading has every item of the one before it. Then nothing left during
// the earlier reading, which was therefore whole, and the later one has all of it.
func List[T Item, C comparable](ctx context.Context, a *API, key string, fetch func(cursor C) (Page[T, C], error)) ([]T, error) {
	return Once(ctx, &a.Memo, key, func() ([]T, error) {
		var last *reading[T]
		for range mostReadings {
			r, err := read(a, fetch)
			var status *StatusError
			if last != nil && errors.As(err, &status) { // The list was there for an earlier reading.
				status.OnLaterPage = true
			}
			if err != nil {
				return nil, err
			}
			isSteady := r.pages == 1 || last != nil && r.hasAll(last.items)
			if isSteady && len(r.items) >= r.total {
				return r.items, nil
			}
			last = r
		}
		if len(last.items) < last.total {
			return nil, fmt.Errorf("the list is incomplete after %d readings: the server counts %d items and gave %d", mostReadings, last.total, len(last.items))
		}
		return nil, fmt.Errorf("the list changed during each of %d readings", mostReadings)
	})
}

// reading is one pass over a list.
type reading[T Item] struct {
	items []T
	seen  map[string]bool
	bytes int64
	pages int
	total int // as the first page gave it
}

func (r *reading[T]) hasAll(items []T) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !r.seen[item.Identity()] })
}

func read[T Item, C comparable](a *API, fetch func(C) (Page[T, C], error)) (*reading[T], error) {
	r := &reading[T]{seen: map[string]bool{}}
	var (
		cursor, none C
		emptyPages   int
		asked        = map[C]bool{}
	)
	for number := 1; ; number++ {
		page, err := fetch(cursor)
		if err != nil {
			if status := (*StatusError)(nil); errors.As(err, &status) {
				status.OnLaterPage = number > 1
			}
			return nil, onPage(number, err)
		}
		if err := r.add(page.Items, a); err != nil {
			return nil, onPage(number, err)
		}
		if number == 1 {
			r.total = page.Total
		}
		if page.Next == none {
			r.pages = number
			return r, nil
		}
		emptyPages++
		if len(page.Items) > 0 {
			emptyPages = 0
		}
		if asked[page.Next] || emptyPages > mostEmptyPages {
			return nil, onPage(number, errLoop)
		}
		asked[page.Next], cursor = true, page.Next
	}
}

var errLoop = errors.New("the pages go round in a loop")

// onPage says where a list failed, unless the error's address already does.
func onPage(number int, err error) error {
	if number == 1 || errors.As(err, new(*CallError)) {
		return err
	}
	return fmt.Errorf("page %d: %w", number, err)
}

func (r *reading[T]) add(items []T, a *API) error {
	before := len(r.items)
	for _, item := range items {
		switch identity := item.Identity(); {
		case identity == "":
			return errors.New("an item of the reply lacks its name, number or commit")
		case !r.seen[identity]:
			r.seen[identity] = true
			r.items = append(r.items, item)
			r.bytes += item.Size()
		}
	}
	switch {
	case len(items) > 0 && len(r.items) == before:
		return errLoop
	case len(r.items) > a.Limits.Rows:
		return LimitError("a list from %s exceeds the limit of %d items", a.Base.Host, a.Limits.Rows)
	case r.bytes > a.Limits.InputBytes:
		return LimitError("a list from %s exceeds the size limit of %d bytes", a.Base.Host, a.Limits.InputBytes)
	}
	return nil
}
