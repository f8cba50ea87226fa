"""The claims of the three papers, each with the bundled experiments and the rule that judge it."""

from brigand.experiments.papers import cooperative, private, sic_mmab

PAPERS = {paper.name: paper for paper in (sic_mmab.PAPER, private.PAPER, cooperative.PAPER)}
