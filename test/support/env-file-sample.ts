/** An `EnvironmentFile` and its variables. The test of the packages checks that a real systemd agrees. */
export const ENV_FILE_SAMPLE = {
  text: String.raw`# SAMPLE_COMMENT=1
; SAMPLE_OTHER_COMMENT=1
SAMPLE_SOURCE=ipc:///run/bus.ipc#east
  SAMPLE_SPACES = a b  
SAMPLE_HEADERS="Authorization=Basic a=="
SAMPLE_PATTERN='key-\d+
SAMPLE_INSIDE=1'
SAMPLE_ESCAPES="\d \" \\ $HOME"
SAMPLE_BARE=a\ b\\c"d"
SAMPLE_LONG=a,\
b
SAMPLE_EMPTY=
export SAMPLE_EXPORTED=1
SAMPLE_TWICE=1
SAMPLE_TWICE=2
`,
  variables: {
    SAMPLE_SOURCE: 'ipc:///run/bus.ipc#east',
    SAMPLE_SPACES: 'a b',
    SAMPLE_HEADERS: 'Authorization=Basic a==',
    SAMPLE_PATTERN: 'key-\\d+\nSAMPLE_INSIDE=1',
    SAMPLE_ESCAPES: '\\d " \\ $HOME',
    SAMPLE_BARE: 'a b\\c"d"',
    SAMPLE_LONG: 'a,b',
    SAMPLE_EMPTY: '',
    SAMPLE_TWICE: '2',
  },
};
