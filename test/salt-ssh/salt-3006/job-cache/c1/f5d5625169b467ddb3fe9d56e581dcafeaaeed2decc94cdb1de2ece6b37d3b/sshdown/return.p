¦return„¦_error»Failed to return clean data¦stderrÙ>ssh: connect to host 127.0.0.1 port 16490: Connection refused
¦stdout §retcodeÌÿ