"""Answering from tables: choosing cells by their labels, and computing from them.

A search need only find one passage of a table, and the answer then comes from all of it. A cell is named by its
column's headers, the other cells of its row and the title of its section. Labels are matched by their words, initials
and near spellings, so "turnover" does not find "Revenue". The unit and scale come from the cell, its row, its column or
a note such as "(in millions)".

The other tables of the best hit's document are read too, if they have a row of just the name that is asked for. Where
several tables have that row, the one whose title the question names is taken, and otherwise a consolidated one. Failing
that, the largest of a year's amounts goes before its parts, and any dissent lowers the confidence. Tables of one form,
such as those of two regions, are all shown with no figure until you name one. An associate's accounts, a list of former
members and a change in working capital answer only a question that asks for them. So does a budget or a forecast, if
the question is in the past tense.

A heading such as "Fourth quarter" dates its table. Rows between two balances a year apart belong to the year that ends
there, unless it ends in January or February, when its name is uncertain. A year's balance is the closing one unless you
ask for the other.

A figure in brackets is negative, a dash is zero, and empty cells are left out of averages. A change is the later figure
less the earlier, and a change in a percentage is given in points. "March" with no year means every March in the table.

No figure is given if several cells fit equally, if units differ, or if dates are ambiguous. Nor is one given if the
question leaves rows out ("excluding"), asks for each group ("by region"), or needs a formula that it does not spell
out. A figure comes from one table, so rows in several files are not added together. If a list goes on in a second file
that was also found, or a flow's filter or block keeps some of its rows back, there is no sum.
"""
