from evaluation.papers import desingh, meena

REPRODUCTIONS = {table.key: table for paper in (desingh, meena) for table in paper.REPRODUCTIONS}
