"""Sizes past which input is refused, before it is unpacked."""

from zipfile import ZipFile

from whybox.errors import WhyboxError

MAX_FILE_PIXELS = 50_000_000  # of one image file
MAX_PIXELS = 1024 * 1024  # of an image as it is explained
MAX_UNPACKED = 4 * 2**30  # bytes in a zip of images or an .npz
MAX_UNPACKED_DOCUMENT = 2**30  # bytes in a run or a workbook
MAX_UNPACKED_RATIO = 200  # of a gzipped table, which is streamed and so has no limit in bytes
MAX_COLUMNS = 10_000


def check_unpacked(archive: ZipFile, limit: int, advice: str) -> None:
    """zipfile never yields more than an entry declares, so the declared sizes are a true bound."""
    size = sum(entry.file_size for entry in archive.infolist())
    if size > limit:
        raise WhyboxError(
            f"{archive.filename} unpacks to {size / 2**30:.1f} GiB; "
            f"the limit is {limit / 2**30:g} GiB. {advice}"
        )
