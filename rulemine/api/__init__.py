"""The Python interface. What `rulemine.__all__` names here is a promise to users' programs."""
