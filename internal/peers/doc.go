// Package peers installs and runs the real programs that gofs is tested and
// measured against: Hadoop from Maven's repository, and Spark and the stock
// clients from pip's. The product does not import it.
package peers
