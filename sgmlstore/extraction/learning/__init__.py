"""Learning a rule from examples. Read it in this order:

corpus       the examples' pages, and other pages that are built like them
values/      which occurrence of each value is meant, and how it is cut from its element
training     the examples placed on those pages, as the learners see them
features     what the examples' elements have in common; selectors are made of these
records/     which elements are records
fields/      the routes from a record to each value
fitting      the best single pattern for all the examples
corrections  what a further example or a rejection changes in a rule
"""
