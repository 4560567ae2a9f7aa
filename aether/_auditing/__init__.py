"""Proven minimums of wrong answers, from the answers alone.

Every audit takes the same steps: `folding` and `encoding` decide which answers are the same, `buckets` how
many rows each may be right for, and `floors` what the resulting counts prove. `entry` holds `audit` itself.
"""
