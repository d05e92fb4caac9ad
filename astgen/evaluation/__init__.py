"""Exact match, BLEU, the papers' protocols, and reports."""

lazy from astgen.evaluation.report import Outcome, Report
lazy from astgen.evaluation.scoring import Prediction, is_exact_match, score_predictions
lazy from astgen.geoquery.answers import same_answer

__all__ = ["Outcome", "Prediction", "Report", "is_exact_match", "same_answer", "score_predictions"]
