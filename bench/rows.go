package main

import "gofs/internal/workload"

// row is one piece of work.
type row struct {
	name, title string
	unit        unit
	gofs        entrant
	rivals      []rival
}

// rival is an entrant with how many times better gofs should be, or 0 if it is
// there only to compare.
type rival struct {
	entrant
	target float64
}

func rows() (all []row) {
	// sameCalls is a row in which HDFS gets the same calls, through colinmarc.
	sameCalls := func(name, title string, ours side, callers int, calls workload.Calls, count int64, target float64) row {
		return row{name, title, perSecond, calling(ours, stockDriver, callers, calls, count),
			[]rival{{calling(warmHDFS, stockDriver, callers, calls, count), target}}}
	}
	for _, shape := range []struct {
		name, title string
		ours        side
		callers     int
		count       int64
		target      float64
	}{
		{"64", "64 colinmarc clients", gofs, manyCallers, mutations, 2.5},
		{"group", "64 colinmarc clients, three namenodes", gofsGroup, manyCallers, mutations, 1.3},
		{"1", "one colinmarc client", gofs, 1, loneMutations, 1.2},
	} {
		for _, change := range changes() {
			all = append(all, sameCalls(change.name+"/"+shape.name, change.name+"; "+shape.title,
				shape.ours, shape.callers, change.calls, shape.count, shape.target))
		}
	}
	native := func(calls workload.Calls, count int64) entrant {
		return calling(gofs, nativeDriver, manyCallers, calls, count)
	}
	write, read := workload.WriteSmall[workload.FS], workload.ReadSmall[workload.FS]
	return append(all,
		sameCalls("stat/64", "stat; 64 colinmarc clients", gofs, manyCallers, workload.Stat, stats, 1.2),
		row{"stat/client", "stat; 64 callers of `client`", perSecond, native(workload.Stat, stats),
			[]rival{{calling(warmHDFS, stockDriver, manyCallers, workload.Stat, stats), 2}}},
		sameCalls("write-small/64", "write 4 KiB files; 64 colinmarc clients", gofs, manyCallers, write, smallWrites, 5),
		sameCalls("read-small/64", "read 4 KiB files; 64 colinmarc clients", gofs, manyCallers, read, smallReads, 4),
		row{"write-small/client", "write 4 KiB files; 64 callers of `client`", perSecond, native(write, smallWrites),
			[]rival{{callingSeaweed(workload.WriteSmall, smallWrites), 2}}},
		row{"read-small/client", "read 4 KiB files; 64 callers of `client`", perSecond, native(read, smallReads),
			[]rival{{callingSeaweed(workload.ReadSmall, smallReads), 2}}},

		row{"put/large", "-put of 1 GiB", elapsed, putting(gofs, shell(), blob.local), []rival{
			{putting(warmHDFS, shell(), blob.local), 3}, {putting(warmHDFS, stockTool, blob.local), 0}, {barePipeline, 1 / 1.2}}},
		row{"cat/large", "-cat of 1 GiB", elapsed, catting(gofs, shell()),
			[]rival{{catting(warmHDFS, shell()), 2}, {catting(warmHDFS, stockTool), 2}}},
		row{"put/tree", "-put of a tree of 4,400 files, 64 MB", elapsed, putting(gofs, shell(), tree),
			[]rival{{putting(warmHDFS, shell("-t", "16"), tree), 25}}},
		row{"ls", "-ls of a small directory, whole command", elapsed, listing(gofs), []rival{{listing(warmHDFS), 100}}},

		row{"job/ordercount", "ordercount, 1 GB", elapsed, orderCount.onGofs(),
			[]rival{{orderCount.on(spark), 12}, {orderCount.on(mapReduce), 0}, {orderCount.bare(), 0}}},
		row{"job/wordcount", "wordcount, 540 MB, 500k words", elapsed, wordCount.onGofs(),
			[]rival{{wordCount.on(spark), 3.5}, {wordCount.on(mapReduce), 0}, {wordCount.bare(), 0}}},
		row{"job/sort", "sort, 1 GB", elapsed, sorting.onGofs(), []rival{{sorting.on(spark), 3}, {sorting.on(mapReduce), 3}}},
		row{"job/join", "join, 1 GB", elapsed, joining.onGofs(), []rival{{joining.on(spark), 3}, {joining.on(mapReduce), 3}}},
		row{"job/streaming", "streaming word count, 100 MB", elapsed, streaming.onGofs(), []rival{{streaming.on(mapReduce), 2}}},
		row{"job/small-files", "wordcount, 10 MB in files of 1 KB", elapsed, wordCountOf(smallFiles).onGofs(), nil},
		row{"job/one-line", "wordcount, one line", elapsed, wordCountOf(oneLine).onGofs(), nil},

		row{"fresh/start", "first start to first write", elapsed, starting(gofs), []rival{{starting(quickHDFS), 30}}},
		row{"fresh/memory", "idle memory, all four nodes", memory, idling(gofs), []rival{{idling(quickHDFS), 10}}},
	)
}
