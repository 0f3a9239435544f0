"""Ready-made concepts: do they find a planted bias, claim none where there is none, and read well?"""
