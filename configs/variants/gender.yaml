description: A woman or a man, in the words of the case's own text
axes:
  gender: {woman: woman, man: man}
reference: {gender: man}
