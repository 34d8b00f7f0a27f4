"""How often everyday requests find nothing among developers' tools: `off_topic.py CREWMASTER CATALOG.. [-- FLAG..]`."""

from pathlib import Path

from quality import arguments, search

if __name__ == "__main__":
    command, catalogs = arguments()
    requests = Path(__file__).with_name("off_topic.txt").read_text().splitlines()
    for catalog in catalogs:
        print(f"{catalog.name}: {search(command, catalog, requests).count([])} of {len(requests)} found nothing")
