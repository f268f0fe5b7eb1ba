package config

import (
	"encoding/xml"
	"fmt"
	"math/big"
	"net"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

func FuzzSize(f *testing.F) {
	for _, value := range []string{"0", " 64M ", "8191p", "8192p", "-1", "k", "1.5g"} {
		f.Add(value)
	}
	form := regexp.MustCompile(`^([+-]?\d+)([kmgtp]?)$`)
	f.Fuzz(func(t *testing.T, value string) {
		want := big.NewInt(-1)
		if parts := form.FindStringSubmatch(strings.ToLower(strings.TrimSpace(value))); parts != nil {
			want.SetString(parts[1], 10)
			want.Lsh(want, 10*uint(strings.Index(" kmgtp", parts[2])))
		}
		got, err := ParseSize(value)
		if valid := want.Sign() >= 0 && want.IsInt64(); valid != (err == nil) || valid && got != want.Int64() {
			t.Fatalf("got %d, %v; want %d", got, err, want)
		}
	})
}

func FuzzDurationsAndMasksAreReadBack(f *testing.F) {
	for _, value := range []string{"1.5d", "90", "2h3m", "1e30", "NaN", "-1s", "027", "u=rwx,g=rx,o=", "=w", "1000"} {
		f.Add(value)
	}
	parse := duration(time.Minute, time.Millisecond)
	f.Fuzz(func(t *testing.T, value string) {
		if d, err := parse(value); err == nil {
			if again, err := parse(d.String()); err != nil || again != d || d < time.Millisecond {
				t.Fatalf("%v is read as %v, %v", d, again, err)
			}
		}
		if mask, err := umask(value); err == nil {
			allowed := (^mask).Perm().String()
			symbolic := strings.ReplaceAll(fmt.Sprintf("u=%s,g=%s,o=%s", allowed[1:4], allowed[4:7], allowed[7:]), "-", "")
			if again, err := umask(symbolic); err != nil || again != mask {
				t.Fatalf("%o is %s, which is read as %o, %v", mask, symbolic, again, err)
			}
		}
	})
}

func FuzzAddressesAreReadBack(f *testing.F) {
	for _, url := range []string{"a,b:1", "HDFS://[::1]/x,y", "hdfs://ha", "hdfs:// a", "hdfs:///", "s3://a", "a:65536", ":1"} {
		f.Add(url)
	}
	c := Config{namenodeIDs + "ha": "1,2", namenodeAddress + ".ha.1": "one", namenodeAddress + ".ha.2": "two:2"}
	f.Fuzz(func(t *testing.T, url string) {
		addrs, _ := parseAddrs(c, url)
		for _, addr := range addrs {
			if host, _, err := net.SplitHostPort(addr); err != nil || host == "" {
				t.Fatalf("%q cannot be dialled: %v", addr, err)
			}
		}
		if again, err := parseAddrs(nil, strings.Join(addrs, ",")); err != nil || !slices.Equal(again, addrs) {
			t.Fatalf("%q is read as %q, %v", addrs, again, err)
		}
	})
}

func FuzzSiteFileIsReadAlikeInUTF16(f *testing.F) {
	f.Add(`<?xml version="1.0" encoding="latin1"?><configuration><property name="a" value="é"/></configuration>`)
	f.Add(`<configuration><property><name>a</name><value>&lt;</value><final>true</final></property></configuration><b/>`)
	f.Add(`<c><include href="x"><fallback/></include></c>`)
	f.Fuzz(func(t *testing.T, text string) {
		plain, plainErr := parseXML([]byte(text))
		if !utf8.ValidString(text) || strings.HasPrefix(text, "\ufeff") {
			return
		}
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
		if got, err := parseXML(wide); fmt.Sprint(got, err) != fmt.Sprint(plain, plainErr) {
			t.Fatalf("got %v, %v; want %v, %v", got, err, plain, plainErr)
		}
	})
}

func FuzzSiteValues(f *testing.F) {
	f.Add("${b}/${${b}}", "a")
	f.Add("}${b${", "<&${b}${b}")
	f.Add(" plain\r\n", "")
	f.Fuzz(func(t *testing.T, a, b string) {
		var text strings.Builder
		if err := xml.EscapeText(&text, []byte(a)); err != nil || strings.Contains(text.String(), "\ufffd") {
			return // XML cannot hold it
		}
		root, err := parseXML([]byte("<property><name>a</name><value>" + text.String() + "</value></property>"))
		if err != nil || root.Value != a {
			t.Fatalf("it is read as %q, %v", root.Value, err)
		}
		got := Site{"a": {Value: a}, "b": {Value: b}}.expand(a)
		outside := strings.Contains(a+b, "env") || strings.Contains(a+b, "user")
		if !strings.Contains(a, "${") && got != a || !outside && len(got) > (maxSubstitutions+1)*(len(a)+len(b)) {
			t.Fatalf("it expands to %q", got)
		}
	})
}
