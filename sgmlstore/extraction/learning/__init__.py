"""Learning a rule. `learn` runs the stages:

occurrences, placement   where each example value stands
readings                 which element to select for it, and what to cut from that
repetition, bearings     which element is a record, and where each field lies from it
selection, exclusion     the selector of records
sample, guessing, routes the selectors of each field
"""
