"""Runs gofs's built-in jobs on one warm Spark, whose settings are the arguments.

Each line of input is a job's name, inputs and output, between tabs. The answer is "done".
The jobs use only Spark's own functions, so no record passes through Python.
"""

import sys

from pyspark import SparkConf
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as fn


def second_field() -> Column:
    return fn.substring_index(fn.substring_index("value", "\t", 2), "\t", -1)


def count(keys: DataFrame) -> DataFrame:
    return keys.groupBy("key").count().select(fn.concat_ws("\t", "key", "count"))


def ordercount(orders: DataFrame) -> DataFrame:
    return count(orders.select(second_field().alias("key")).where("key != '0'"))


def wordcount(text: DataFrame) -> DataFrame:
    return count(text.select(fn.explode(fn.split("value", " ")).alias("key")))


def orderjoin(orders: DataFrame, dealers: DataFrame) -> DataFrame:
    names = dealers.select(
        fn.substring_index("value", "\t", 1).alias("key"), second_field().alias("name")
    )
    return (
        orders.withColumn("key", second_field())
        .join(fn.broadcast(names), "key", "left")
        .repartition("key")
        .sortWithinPartitions("key")
        .select(fn.concat_ws("\t", "value", fn.coalesce("name", fn.lit(""))))
    )


def run(job: str, inputs: list[DataFrame]) -> DataFrame:
    match job:
        case "ordercount":
            return ordercount(*inputs)
        case "wordcount":
            return wordcount(*inputs)
        case "orderjoin":
            return orderjoin(*inputs)
        case "sort":
            return inputs[0].sort("value")
    raise ValueError(job)


def main() -> None:
    conf = SparkConf(loadDefaults=False)
    for setting in sys.argv[1:]:
        conf.set(*setting.split("=", 1))
    spark = SparkSession.builder.config(conf=conf).getOrCreate()
    for line in sys.stdin:
        job, *inputs, output = line.rstrip("\n").split("\t")
        run(job, [spark.read.text(name) for name in inputs]).write.text(output)
        print("done", flush=True)


main()
