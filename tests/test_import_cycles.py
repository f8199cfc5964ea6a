from graphlib import TopologicalSorter

import grimp


def test_no_module_is_part_of_an_import_cycle():
    """Imports inside functions count too. A failure raises CycleError, which lists the modules."""
    packages = ("saliency_web", "evaluation", "annotation", "pipeline")
    graph = grimp.build_graph(*packages, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules
