"""Learning a rule from examples. Read it in this order:

corpus       reads the examples' pages, and similar pages from the same template
values/      decides which occurrence of each example value is meant, and how to cut it from its element
training     holds those decisions for the steps below
features     lists what the examples' elements have in common; selectors are made of these features
records/     decides which elements are records
fields/      learns the routes from a record to each of its values
fitting      chooses the best of the rules that give all the examples
corrections  changes a rule for a further example or a rejection

The numeric weights and thresholds throughout were tuned on the tasks of benchmarks/extraction.py.
"""
