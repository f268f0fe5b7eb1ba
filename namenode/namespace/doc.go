// Package namespace is the namenode's state machine: files, directories,
// permissions, leases and block records, kept in an ordered key-value store.
//
// [Apply] runs one command and [View] answers questions. Neither does I/O, reads
// a clock or draws a random number, so namenodes that apply the same commands
// hold the same state. A command checks everything before it writes, except
// quotas: one that ends past a quota is undone. A refusal is a result like any other.
//
// Nothing is held in memory between commands. The tables, with all integers
// big-endian so that keys sort by number:
//
//	superblock  ()                   Superblock
//	inodes      (inode)              Inode, with its parent and, for a directory, its subtree's totals
//	entries     (directory, name)    inode, and whether it is a directory
//	xattrs      (inode, name)        Xattr
//	extents     (file, end offset)   block; a file's last block is in its Inode instead
//	blocks      (block)              Block, which names the storages that hold it
//	replicas    (storage, block)     the same fact, by storage
//	datanodes   (node ID)            Datanode
//	policy      ()                   Policy: who is barred, and which networks and users are listed
//	grants      (ID)                 Grant: a token, an invitation or a host
//	leases      (file)               every open file
//	orphans     (inode)              deleted trees that are still to be freed
//	repairs     (sequence)           block with too few, too many or bad replicas
//	deletions   (storage, block)     the newest stamp that may be deleted
//	results     (call)               Result, for a client that sends the call again
//	receipts    (sequence)           those calls in time order
package namespace
