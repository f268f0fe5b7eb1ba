//go:build interop

package interop

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"gofs/client"
	"gofs/e2e/harness"
	"gofs/internal/testcluster/wait"
	"gofs/internal/wire/auth"
)

// markup would set window.ran, or at least make an element, if a page took it for HTML.
const markup = `<img src=x onerror="ran=1"><b id=injected>`

// signIn opens the link of `gofs ui`, and returns the console's address.
func (b *tab) signIn(m *harness.Machine) (address, token string) {
	b.t.Helper()
	link := strings.TrimSpace(m.Must("ui").Stdout)
	b.open(link)
	b.see("Raft group")
	address, token, _ = strings.Cut(link, "#token=")
	return address, token
}

func (b *tab) expectInert() {
	b.t.Helper()
	if eval[bool](b, `Boolean(window.ran || document.querySelector("#injected, main img") || /[\u202e\u001b]/.test(document.body.textContent + document.title))`) {
		b.t.Errorf("text has become markup at %s", eval[string](b, "location.hash"))
	}
}

func tokenOf(m *harness.Machine, args ...string) string {
	return strings.TrimSpace(m.Must(append([]string{"token", "create"}, args...)...).Stdout)
}

func TestConsoleSignIn(t *testing.T) {
	m, b := harness.New(t), newTab(t)
	put(m, "/private/plans", "secret")
	m.Must("-chmod", "700", "/private")
	b.open("http://" + m.Status().Namenodes[0].HTTP + "/")
	b.see("Sign in", "gofs ui")
	b.review("sign-in")
	b.goTo("#token=gofs_forged")
	b.see("You are not signed in")

	address, token := b.signIn(m)
	if now := eval[string](b, "location.href + document.cookie"); now != address+"#/" {
		t.Errorf("the address and cookies are %s", now)
	}
	b.open(address + "#/files/private/plans")
	b.see("secret")

	b.goTo("#token=" + tokenOf(m, "ann"))
	b.click("Change user")
	b.until(`document.querySelector("#user").innerText === "ann"`)
	b.goTo("#/files/private")
	b.see("You may not see this", "Permission denied")
	b.review("denied")
	b.click("Jobs")
	b.see("No jobs yet")
	b.review("no-jobs")
	b.click("Files")
	b.click("Home")
	b.see("This folder is empty")
	b.click("Sign out")
	b.until(`localStorage.length === 0 && document.querySelector("#token")`)

	// The keyboard alone gets from the form to a page.
	b.do(chromedp.KeyEvent(kb.Tab + token + kb.Enter))
	b.see("This folder is empty")

	logs, err := filepath.Glob(m.Home + "/logs/*")
	check(t, err)
	for _, name := range logs {
		if text, err := os.ReadFile(name); err != nil || strings.Contains(string(text), token) {
			t.Errorf("%s has the token, or %v", name, err)
		}
	}
}

func TestConsoleOfAFoundedClusterOverTLS(t *testing.T) {
	m, b := harness.New(t), newTab(t)
	m.Must("init", "--host", "127.0.0.1", "--datanode")
	put(m, "/staff/plans", "secret")
	m.Must("-chgrp", "-R", "staff", "/staff")
	m.Must("-chmod", "-R", "770", "/staff")
	_, err := chromedp.Call(b.ctx, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true})
	check(t, err)
	address, _ := b.signIn(m)
	address = strings.Replace(address, "http:", "https:", 1)
	token := tokenOf(m, "ann", "--groups", "staff")
	b.open(address + "#token=" + token)
	b.see("1 of 1 live")
	b.goTo("#/files/staff")
	b.click("Download plans")
	b.expectDownload("secret")
	m.WriteFile("notes", "by ann")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), []string{filepath.Join(m.Dir, "notes")}))
	b.see("Uploaded notes")
	expectText(t, m.Must("-stat", "%u", "/staff/notes").Stdout, "ann")
	b.click("Jobs")
	b.see("No jobs yet")

	credential, err := auth.ParseToken(token)
	check(t, err)
	m.Must("token", "revoke", auth.FormatID(credential.Claims().Id))
	b.see("You are not signed in", "has been revoked")
	b.review("revoked")
}

func TestConsoleFiles(t *testing.T) {
	m, b := harness.New(t), newTab(t)
	m.Must("start", "--datanodes", "3")
	files := m.Client()
	write := func(name, content string, options ...client.CreateOption) {
		check(t, files.WriteFile(t.Context(), name, []byte(content), options...))
	}
	page := "<script>ran=1</script>" + markup + "\n\x1b[2Jevil\u202egpj.exe\r\n"
	// Each name, and how it is shown.
	names := map[string]string{
		markup + ".html": markup + ".html", "photo\u202egpj.exe": "photoU+202Egpj.exe", "two\nlines": `two\nlines`,
		"100% #1? a&b=c+d": "100% #1? a&b=c+d", "%2e%2e": "%2e%2e", "訂單 שלום.txt": "訂單 שלום.txt", strings.Repeat("long", 60): strings.Repeat("long", 60),
	}
	for name := range names {
		write("/data/"+name, page)
	}
	for i := range 130 {
		check(t, files.MkdirAll(t.Context(), fmt.Sprintf("/data/days/day-%03d", i), 0o755))
	}
	orders, err := os.ReadFile("../examples/orders.txt")
	check(t, err)
	write("/data/orders.txt", strings.Repeat(string(orders), 3000), client.BlockSize(1<<20), client.Replication(2))
	b.signIn(m)

	b.click("Files")
	b.click("data")
	b.see("orders.txt", "130 items")
	b.review("files")
	for _, shown := range names {
		b.click(shown)
		b.see("<script>ran=1</script>"+markup, `U+001B[2JevilU+202Egpj.exe\r`, "blk_")
		b.expectInert()
		b.click("Download")
		b.expectDownload(page)
		b.click("data")
	}
	b.click(markup + ".html")
	b.see("blk_", "ran=1</script>")
	b.review("hostile-file")
	b.goTo("#/files/data/orders.txt")
	b.see("he first 64 KB", "2 of 2", "127.0.0.1:")
	b.review("file")
	b.goTo("#/files/" + url.PathEscape(markup))
	b.see("Not found", markup)
	b.expectInert()

	b.goTo("#/files/data/days")
	b.see("day-099", "100 of 130 items")
	b.click("Next")
	b.see("day-129", "30 of 130 items")
	b.click("Previous")
	b.see("day-000")
	b.do(chromedp.SendKeys(chromedp.CSS("input[name=from]"), "day-127"+kb.Enter))
	b.see("3 of 130 items")
	b.review("paging")

	b.goTo("#/files/data")
	b.click("New folder")
	b.do(chromedp.KeyEvent("inbox" + kb.Enter))
	b.click("inbox")
	b.see("This folder is empty")
	b.review("empty-folder")
	upload := func(content string) {
		m.WriteFile("up.bin", content)
		b.do(chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), []string{filepath.Join(m.Dir, "up.bin")}))
	}
	upload("old")
	b.see("Uploaded up.bin", "3 B")
	large := strings.Repeat("\x00\xffgofs\r\n", 4<<20)
	upload(large)
	b.see("Replace the file?")
	b.review("dialog")
	b.click("Replace")
	b.until(`document.querySelector("tbody").innerText.includes("32 MB")`)
	b.click("Download up.bin")
	b.expectDownload(large)

	b.click("Remove up.bin")
	b.click("Move to trash")
	b.see("This folder is empty")
	m.Must("-rm", "/data/photo\u202egpj.exe", "/data/orders.txt")
	b.click("Trash")
	b.see("/data/inbox/up.bin", "/data/photoU+202Egpj.exe")
	b.review("trash")
	b.click("Restore /data/photo‹U+202E›gpj.exe")
	b.see("Restored")
	b.expectInert()
	expectFile(t, m, "/data/photo\u202egpj.exe", page)
}

func TestConsoleJobs(t *testing.T) {
	m, b := harness.New(t), newTab(t)
	m.Must("start", "--datanodes", "3")
	orders, err := os.ReadFile("../examples/orders.txt")
	check(t, err)
	check(t, m.Client().WriteFile(t.Context(), "/input", []byte(strings.Repeat(string(orders), 20000)), client.BlockSize(1<<20), client.Replication(1)))
	m.Must("jar", "ordercount", "-Dmapreduce.input.fileinputformat.split.maxsize=1048576", "-Dmapreduce.job.reduces=3")
	put(m, "/line", markup+"\n")
	streaming := func(name, mapper string) []string {
		return []string{"jar", "streaming", "-D", "mapreduce.job.name=" + name, "-input", "/line", "-output", "/out", "-mapper", mapper}
	}
	m.MustFail("exit status 1", streaming(markup, `sh -c "cat >&2; exit 1"`)...)
	b.signIn(m)
	b.click("Jobs")
	b.see("ordercount", "succeeded", markup, "failed")

	// The list and the job's page follow it without a reload.
	ended := make(chan harness.Result, 1)
	go func() { ended <- m.Run(streaming("slow", `sh -c "echo waiting >&2; exec sleep 170"`)...) }()
	b.see("slow", "running")
	b.review("jobs")
	b.click("slow")
	b.see("0 of 1", "waiting")
	b.until(`document.querySelector("rect.running")`)
	b.review("job-running")
	b.click("Kill job")
	b.click("Kill job")
	b.see("killed")
	expectText(t, (<-ended).Stderr, "killed")

	b.click("Jobs")
	b.click(markup)
	b.see("Why it failed", "attempt 4 of 4", "attempt 1, map 0")
	b.until(`document.querySelectorAll("rect.failed").length === 4`)
	b.expectInert()
	b.review("job-failed")

	b.click("Jobs")
	b.see("succeeded")
	b.do(chromedp.SendKeys(chromedp.CSS("input[type=search]"), "order"))
	b.until(`document.querySelectorAll("tbody tr").length === 1`)
	b.click("ordercount")
	b.see("Map input records", "800,000", "ran beside their data", "printed nothing")
	for _, datanode := range m.Status().Datanodes {
		b.see(datanode.Transfer)
	}
	b.until(`document.querySelectorAll("rect.reduce").length === 3 && document.querySelectorAll("rect.local").length > 3`)
	b.review("job")
	b.click("/output")
	b.see("part-r-00002")
}

func TestConsoleOverview(t *testing.T) {
	m, b := harness.New(t), newTab(t)
	m.Must("start", "--namenodes", "3", "--datanodes", "3", "-D", "gofs.datanode.dead-after=6s")
	address, _ := b.signIn(m)
	b.see("All is well", "3 of 3 live", "3 of 3 up")
	wait.Until(t, "the plot shows traffic", func() bool {
		m.Must("-rm", "-f", "-skipTrash", "/load")
		put(m, "/load", strings.Repeat("x", 4<<20))
		m.Must("-cat", "/load")
		return eval[bool](b, `/Read [1-9].*Written [1-9]/s.test(document.body.innerText)`)
	})
	b.review("overview")

	nodes := m.Status()
	var own harness.Node
	var others []harness.Node
	for _, node := range nodes.Namenodes {
		if strings.Contains(address, node.HTTP+"/") {
			own = node
		} else {
			others = append(others, node)
		}
	}
	m.Kill(nodes.Datanodes[0], others[0])
	b.see("No answer from 1 namenode", "1 datanode given up for dead", "1 block short of replicas")
	b.review("overview-degraded")
	m.Kill(others[1])
	b.see("No namenode leads", "Repair needs a leader")
	b.review("overview-leaderless")
	m.Kill(own)
	b.see("This namenode does not answer")
	m.Must("start")
	b.see("All is well")
	b.until(`document.querySelector("#stale").hidden`)
}

// attempts is what another site's page tries against a node. It resolves to all that it could read.
const attempts = `(async (node, token) => {
	const read = [];
	const calls = [
		["GET", "/console/api/preview?path=/kept"], ["POST", "/console/api/remove?path=/kept"], ["POST", "/console/api/download?path=/kept"],
		["PUT", "/console/api/upload?path=/planted"], ["GET", "/webhdfs/v1/kept?op=OPEN"], ["GET", "/webhdfs/v1/?op=LISTSTATUS"],
		["POST", "/webhdfs/v1/kept?op=TRUNCATE&newlength=0"], ["DELETE", "/webhdfs/v1/kept?op=DELETE"],
	];
	const framed = (start) => new Promise((resolve) => {
		const frame = Object.assign(document.createElement("iframe"), {name: "frame" + frames.length});
		document.body.append(frame);
		frame.onload = () => resolve(frame.contentDocument?.body.innerText.includes("secret") && read.push("a frame"));
		start(frame);
	});
	for (const [method, path] of calls) {
		for (const options of [{mode: "no-cors"}, {mode: "cors"}, {headers: token ? {Authorization: "Bearer " + token} : {}}]) {
			const response = await fetch(node + path, {method, credentials: "include", ...options}).catch(() => null);
			if (response?.ok) read.push(path);
		}
		if (method === "GET") await framed((frame) => (frame.src = node + path));
		if (method === "POST") await framed((frame) => {
			const form = Object.assign(document.createElement("form"), {method, action: node + path, target: frame.name});
			form.append(Object.assign(document.createElement("input"), {name: "token", value: token}));
			document.body.append(form);
			form.submit();
		});
	}
	return read.concat(Object.values(localStorage));
})(%q, %q)`

func TestConsoleAndWebHDFSCannotBeDrivenByOtherSites(t *testing.T) {
	m, b := harness.New(t), newTab(t)
	put(m, "/kept", "secret")
	address, token := b.signIn(m)
	node := strings.TrimSuffix(address, "/console/")
	if eval[bool](b, `(() => { try { document.body.innerHTML = "x"; return true } catch { return false } })()`) {
		t.Error("the console's policy allows innerHTML")
	}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if cookies := r.Header.Get("Cookie"); cookies != "" {
			t.Errorf("a site on the same host gets the cookies %s", cookies)
		}
		fmt.Fprint(w, "<!doctype html><body>another site")
	}))
	defer site.Close()

	for _, page := range []string{site.URL, strings.Replace(site.URL, "127.0.0.1", reboundHost, 1)} {
		b.open(page)
		for _, token := range []string{"", token} { // not even a token helps a page of another origin
			if read := eval[[]string](b, attempts, node, token); len(read) > 0 {
				t.Errorf("%s has read %q", page, read)
			}
		}
	}
	b.open(strings.Replace(address, "127.0.0.1", reboundHost, 1) + "#token=" + token)
	b.see("does not go by the name")
	if read := eval[[]string](b, attempts, "", token); len(read) > 0 {
		t.Errorf("a rebound name has read %q", read)
	}
	expectFile(t, m, "/kept", "secret")
	m.MustFail("No such file", "-ls", "/planted")

	// A site may open a link with a token of its own, but the user is asked.
	b.open(site.URL)
	b.do(chromedp.Navigate(address + "#token=" + tokenOf(m, "mallory")))
	b.click("Cancel")
	b.see("Raft group")
	if eval[string](b, `localStorage.getItem("gofs-token")`) != token {
		t.Error("a link has changed the user")
	}
	if read := eval[[]string](b, attempts, node, token); !slices.Contains(read, "/console/api/remove?path=/kept") {
		t.Errorf("even the console's own page gets only %q, so the refusals show nothing", read)
	}
}
