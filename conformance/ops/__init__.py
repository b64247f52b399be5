"""One record for each op. A family's module has the name of its references' and converters'."""

import functools
import importlib
import pkgutil

from conformance.planning.record import Record


@functools.cache
def records() -> dict[str, Record]:
    modules = [importlib.import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__)]
    return {record.op: record for module in modules for record in module.RECORDS}
