package packstore

import (
	"io/fs"
	"os"
	"time"
)

// file is written only at its end, and only after the room has been granted.
// It is read by offset and never mapped: a mapped file that is cut short, or
// whose disk is full, would kill the process.
type file struct {
	handle  *os.File
	reserve func(int64) error
	size    int64
	left    fs.FileInfo
}

func openFile(path string, reserve func(int64) error) (*file, error) {
	handle, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	info, err := handle.Stat()
	if err == nil {
		err = reserve(info.Size())
	}
	if err != nil {
		_ = handle.Close()
		return nil, err
	}
	return &file{handle: handle, reserve: reserve, size: info.Size()}, nil
}

func (f *file) Write(p []byte) (int, error) {
	if err := f.reserve(int64(len(p))); err != nil {
		return 0, err
	}
	at := f.size
	f.size += int64(len(p))
	return f.handle.WriteAt(p, at)
}

func (f *file) ReadAt(p []byte, at int64) (int, error) { return f.handle.ReadAt(p, at) }

func (f *file) Close() { _ = f.handle.Close() }

// cut drops what lies past size. If that fails, the next write covers it.
func (f *file) cut(size int64) {
	if size < f.size {
		_ = f.handle.Truncate(size)
		_ = f.reserve(size - f.size)
		f.size = size
	}
}

func (f *file) discard() (freed int64) {
	f.Close()
	_ = os.Remove(f.handle.Name())
	return f.size
}

func (f *file) backdate(to time.Time) {
	_ = os.Chtimes(f.handle.Name(), to, to)
	f.left, _ = f.handle.Stat()
}

func (f *file) untouched() bool {
	now, err := os.Stat(f.handle.Name())
	return err == nil && f.left != nil && os.SameFile(now, f.left) && now.Size() == f.size && now.ModTime().Equal(f.left.ModTime())
}
