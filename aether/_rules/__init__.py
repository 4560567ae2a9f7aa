"""Lists of rules and sums of points: predicting, printing, saving and exporting them."""
