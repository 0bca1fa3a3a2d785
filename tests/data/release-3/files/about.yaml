name: Triage assistant
vendor: Example
version: 1.10
use: Triage
owner: Informatics
review_date: 2027-06-30
