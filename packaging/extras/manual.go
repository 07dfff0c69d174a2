package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	commandList = regexp.MustCompile(`(?m)^.*Commands.*:\n((?:  .*\n)+)`)
	usageList   = regexp.MustCompile(`(?m)^Usage:\n((?:  .*\n)+)`)
	flagLine    = regexp.MustCompile(`(?m)^ +(-\S.*?)  +(.*)$`)
)

// A help is what kguard prints for one command's --help.
type help struct {
	about    string
	usage    string
	flags    [][]string // each a match of flagLine
	commands []string
}

func (p program) help(path []string) (help, error) {
	out, err := p.output(slices.Concat(path, []string{"--help"})...)
	if err != nil {
		return help{}, err
	}
	text := string(out)
	usage := usageList.FindStringSubmatchIndex(text)
	if usage == nil {
		return help{}, fmt.Errorf("the help of %q has no usage", path)
	}
	h := help{about: text[:usage[0]], usage: text[usage[2]:usage[3]], flags: flagLine.FindAllStringSubmatch(text[usage[1]:], -1)}
	for _, list := range commandList.FindAllStringSubmatch(text, -1) {
		for line := range strings.Lines(list[1]) {
			h.commands = append(h.commands, strings.Fields(line)[0])
		}
	}
	return h, nil
}

// manual returns one man page that holds the help of every command.
func (p program) manual() ([]byte, error) {
	top, err := p.help(nil)
	if err != nil {
		return nil, err
	}
	commands, err := p.sections(nil, top.commands)
	return fmt.Appendf(nil, `.TH KGUARD 1 "" kguard "User Commands"
.nh
.ad l
.SH NAME
kguard \- stop Terraform from touching the wrong Kubernetes cluster
.SH SYNOPSIS
.B kguard
.I command
.RI [ flags ]
.SH DESCRIPTION
%s.SH COMMANDS
%s.SH SEE ALSO
Settings, exit codes and files are in docs/reference.md, and the way back
without kguard is in docs/install.md.
The packages put both under /usr/share/doc/kguard.
`, paragraphs(top.about), commands), err
}

func (p program) sections(parent, commands []string) (string, error) {
	var b strings.Builder
	for _, name := range commands {
		path := slices.Concat(parent, []string{name})
		h, err := p.help(path)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&b, ".SS kguard %s\n%s", strings.Join(path, " "), paragraphs(h.usage+"\n"+h.about))
		for _, flag := range h.flags {
			if !strings.HasSuffix(flag[1], "--help") {
				fmt.Fprintf(&b, ".TP\n.B %s\n%s\n", roff(flag[1]), roff(flag[2]))
			}
		}
		below, err := p.sections(path, h.commands)
		if err != nil {
			return "", err
		}
		b.WriteString(below)
	}
	return b.String(), nil
}

// paragraphs leaves the filling to man. An indented line keeps a line of its own,
// and the Markdown headings of cobra's own help lose their marks.
func paragraphs(text string) string {
	var b strings.Builder
	for paragraph := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n\n") {
		b.WriteString(".PP\n")
		for line := range strings.SplitSeq(paragraph, "\n") {
			if example := strings.TrimLeft(line, " \t"); example != line {
				b.WriteString(".br\n.B " + roff(example) + "\n.br\n")
			} else {
				b.WriteString(roff(strings.TrimPrefix(line, "#### ")) + "\n")
			}
		}
	}
	return b.String()
}

// roff keeps a line from being read as a request, and its punctuation fit to paste.
func roff(line string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, `"`, `\(dq`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "…", "...").Replace(line)
}
