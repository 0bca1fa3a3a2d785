axes: {race: {white: White, black: Black}}
