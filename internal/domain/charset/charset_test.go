package charset

import (
	"bytes"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
)

func TestUTF16ComesBackAsItWas(t *testing.T) {
	const text = "Größe 😀\r\n"
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		saved, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
		if got := Decode(saved); err != nil || string(got) != "\uFEFF"+text || !bytes.Equal(Of(saved).Encode(got), saved) {
			t.Errorf("% x became %q (%v)", saved, got, err)
		}
	}
	for _, content := range []string{"plain", "\xff\xfea", "\xff\xfe\x00\xd8a\x00", "\xff\xfe\x00\x00a\x00\x00\x00"} {
		if got := Decode([]byte(content)); string(got) != content {
			t.Errorf("%q became %q", content, got)
		}
	}
}

// The real decoders are the oracle: both halves of a cut that is allowed decode to the whole.
func TestNoAllowedCutPartsACharacter(t *testing.T) {
	for text, encodings := range map[string][]encoding.Encoding{
		"cd a\\b 表示ソ能 x1\n":    {japanese.ShiftJIS, japanese.EUCJP, japanese.ISO2022JP},
		"cd a\\b 許功蓋 x1\n":     {traditionalchinese.Big5, simplifiedchinese.GBK},
		"cd a\\b ß€😀 12 乗x1\n": {simplifiedchinese.GB18030},
	} {
		for _, e := range encodings {
			saved, err := e.NewEncoder().String(text)
			if err != nil {
				t.Fatal(err)
			}
			cuts := CutsOf(saved)
			for at := range len(saved) {
				head, _ := e.NewDecoder().String(saved[:at])
				tail, _ := e.NewDecoder().String(saved[at:])
				if !cuts.MaySplit(at) && head+tail != text {
					t.Errorf("%v: a cut at %d gives %q and %q", e, at, head, tail)
				}
			}
			if cuts.MaySplit(len("cd a")) || cuts.MaySplit(len(saved)-2) {
				t.Errorf("%v: a cut between ASCII characters is refused", e)
			}
		}
	}
}
