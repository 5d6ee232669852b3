"""How fast a store's documents are cut into chunks.

python -m benchmarks.chunks STORE...
"""

import sys
import time

from sgmlstore import Store

for target in sys.argv[1:]:
    with Store(target) as store:
        sources = {document.source for document in store.documents()}
        size = sum(len(piece.encode()) for source in sources for piece in store.export_chunks(source))
        start = time.perf_counter()
        lengths = [len(chunk.text) for chunk in store.chunks()]
        seconds = time.perf_counter() - start
    print(
        f"{target}: {size / 1e6 / seconds:.1f} MB of markup a second; "
        f"{len(lengths):,} chunks of {sum(lengths) / len(lengths):,.0f} characters on average"
    )
