package monorepo

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

const (
	filesPerProject = 100
	filesPerFolder  = 8
	maxDepth        = 7
	medianLines     = 70 // about 3 KB; the mean is twice that
	maxLines        = 20_000
	distinctLines   = 100_000
)

// sources is the working tree: projects of nested folders, of which a few get most of the commits.
type sources struct {
	random   *rand.Rand
	words    []string
	word     *rand.Zipf
	lines    []string
	projects []project
	busy     *rand.Zipf
	files    int
}

type project struct {
	folders []string
	files   []*file
}

type file struct {
	path  string
	lines []int32 // positions in sources.lines
}

func newSources(files int) *sources {
	random := rand.New(rand.NewPCG(1, 2))
	s := &sources{random: random, words: make([]string, 2000), projects: make([]project, 1+files/filesPerProject)}
	for i := range s.words {
		letters := make([]byte, 3+random.IntN(7))
		for j := range letters {
			letters[j] = byte('a' + random.IntN(26))
		}
		s.words[i] = string(letters)
	}
	s.word = rand.NewZipf(random, 1.4, 2, uint64(len(s.words)-1))
	for range distinctLines {
		s.lines = append(s.lines, strings.Repeat("\t", random.IntN(4))+s.phrase(1+random.IntN(10))+"\n")
	}
	areas := []string{"services", "libs", "web", "infra", "tools"}
	for i := range s.projects {
		s.projects[i].folders = []string{fmt.Sprintf("%s/%s-%d", areas[i%len(areas)], s.phrase(1), i)}
	}
	s.busy = rand.NewZipf(random, 1.2, 10, uint64(len(s.projects)-1))
	return s
}

func (s *sources) phrase(words int) string {
	var chosen []string
	for range words {
		chosen = append(chosen, s.words[s.word.Uint64()])
	}
	return strings.Join(chosen, " ")
}

func (s *sources) message() string { return s.phrase(7) + "\n\n" + s.phrase(30) + "\n" }

// change makes one commit's changes, and returns the new contents by path. It adds files until there are total, and
// edits about three in one project.
func (s *sources) change(total int) map[string]string {
	var changed []*file
	for s.files < total {
		changed = append(changed, s.add(&s.projects[s.random.IntN(len(s.projects))]))
	}
	files := s.projects[s.busy.Uint64()].files
	for range min(len(files), 1+int(2.5*s.random.ExpFloat64())) {
		f := files[s.random.IntN(len(files))]
		from := s.random.IntN(len(f.lines) + 1)
		to := min(len(f.lines), from+s.random.IntN(8))
		f.lines = slices.Replace(f.lines, from, to, s.newLines(1+s.random.IntN(10))...)
		changed = append(changed, f)
	}
	contents := map[string]string{}
	for _, f := range changed {
		var text strings.Builder
		for _, line := range f.lines {
			text.WriteString(s.lines[line])
		}
		contents[f.path] = text.String()
	}
	return contents
}

func (s *sources) add(p *project) *file {
	s.files++
	folder := p.folders[s.random.IntN(len(p.folders))]
	if s.random.IntN(filesPerFolder) == 0 && strings.Count(folder, "/") < maxDepth-1 {
		folder += "/" + s.phrase(1)
		p.folders = append(p.folders, folder)
	}
	lines := min(maxLines, 1+int(medianLines*math.Exp(1.2*s.random.NormFloat64())))
	f := &file{path: fmt.Sprintf("%s/%s_%d.go", folder, s.phrase(1), s.files), lines: s.newLines(lines)}
	p.files = append(p.files, f)
	return f
}

func (s *sources) newLines(count int) []int32 {
	lines := make([]int32, count)
	for i := range lines {
		lines[i] = s.random.Int32N(distinctLines)
	}
	return lines
}
