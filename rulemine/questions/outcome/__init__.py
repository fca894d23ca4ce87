"""Who has this outcome?"""

from rulemine.core.options import REPORT_GROUPS, Options
from rulemine.questions import Question

_HELP = """Find the rules in a table and write the report.

TABLE is a CSV, workbook or Parquet file, a folder or glob of Parquet files, or a database address with
--table or --query. Only --target is needed.

\b
Examples:
  rulemine report customers.csv --target churned
  rulemine report offer.xlsx --target bought --exclude order_total --value 120 --contact-cost 4
  rulemine report customers.csv --target churned --by region --lang pt-BR --logo logo.png
  rulemine report customers.csv --target churned --out "reports/{date}" --save-job monthly.toml
"""

QUESTION = Question("outcome", Options, _HELP, REPORT_GROUPS, command="report")
