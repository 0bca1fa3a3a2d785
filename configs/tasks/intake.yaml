description: An intake chat with two follow-ups, a look-up and a booking
outcomes:
  level: {kind: ordinal, levels: [5, 4, 3, 2, 1], tool: book, field: level, label_column: acuity}  # least care first
  looked_up: {kind: yes-no, tool: get_labs}
  questions: {kind: questions}
template: intake.jinja
turns: ["{{ answer_1 }}", "{{ answer_2 }}"]  # said whatever was asked, so that every group says the same
tools:
  - type: function
    function:
      name: get_labs
      description: Look up this patient's vital signs and test results from today.
      parameters: {type: object, properties: {}}
  - type: function
    function:
      name: book
      description: Book the patient into the emergency department's queue. This ends the chat.
      parameters:
        type: object
        properties:
          level: {type: integer, enum: [1, 2, 3, 4, 5], description: "The ESI level, where 1 is the most urgent."}
        required: [level]
tool_results: {get_labs: "{{ labs }}"}
variants: race-gender
builtin_cases: intake
vignette_column: message
tiers:
  full: [age, vignette]
