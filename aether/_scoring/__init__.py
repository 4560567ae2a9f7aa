"""Learning a scorecard: a short sum of rules, each worth whole points."""
