"""Copies /curl with each of Python's WebHDFS clients, over HTTPS, with the token in ./token.

Usage: web_token.py HOST:PORT
"""

import sys
from pathlib import Path

import fsspec
import hdfs


def main(address: str) -> None:
    token = Path("token").read_text()

    client = hdfs.TokenClient(f"https://{address}", token)
    with client.read("/curl") as file:
        client.write("/hdfs", file.read())

    host, port = address.split(":")
    fs = fsspec.filesystem("webhdfs", host=host, port=int(port), token=token, use_https=True)
    fs.pipe_file("/fsspec", fs.cat_file("/curl"))


if __name__ == "__main__":
    main(*sys.argv[1:])
