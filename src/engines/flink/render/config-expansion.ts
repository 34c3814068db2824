// Adds the properties that only a pod can know to its copy of Flink's configuration.
//
// The official entrypoint cannot be left to do it: it would overwrite the JobManager's address and any key
// that the guard depends on, and in the native modes Flink would copy secrets into a ConfigMap. So the file
// stays read-only, and the first bash of each container, which is the entrypoint, sources a script through
// BASH_ENV. That needs no init container, no JVM and no change to a command, and runs again at each restart.
import type { IContainer, IEnvVar } from 'kubernetes-models/v1';
import {
  ANY_REFERENCE,
  BRACED_REFERENCE,
  DEFERRED_PREFIX,
  OPERATOR_KEYS,
  PROPERTIES_VARIABLE,
  SHELL_KEYS,
  SLOTS_VARIABLE,
  VARIABLE_KEY,
} from '../../../guard/property-variables.ts';
import { ADDITIONS_DIRECTORY } from '../../../guard/protocol.ts';
import { literally } from '../../../schema/expansion.ts';
import { mainContainerOf, type ClusterModel } from '../model/cluster.ts';
import { fieldName } from '../model/fields.ts';
import { isLeftToPod, mayComeFromEnvFrom, resolveProperties } from '../model/own-properties.ts';
import { FLAT_FILE, YAML_FILE } from './config-files.ts';

export const EXPANSION_FILE = 'expand-config.sh';
/** Every container can write there, whatever its user and root file system, and it is in memory. */
const COPY_PREFIX = '/dev/shm/spillway-conf-';

const script = ({
  fields,
}: ClusterModel): string => `# Sourced through BASH_ENV. It points FLINK_CONF_DIR at a copy with the properties that variables give.
spillway_expand() (
  set +efux
  shopt -s nullglob
  umask 022
  declare -A spillway_env=()
  while IFS= read -rd '' spillway_pair; do spillway_env[\${spillway_pair%%=*}]=\${spillway_pair#*=}; done < <(env -0)
  # Some of the names below may be the user's variables too.
  unset properties in_file
  declare -A properties=() in_file=()
  ours=$1 copy=$2 source=\${FLINK_CONF_DIR:-\${FLINK_HOME:-/opt/flink}/conf}
  braced='${BRACED_REFERENCE}' any='${ANY_REFERENCE}'
  valid_key='${VARIABLE_KEY}' shell_keys='${SHELL_KEYS}'
  operator_keys='${OPERATOR_KEYS}'

  trim() { value=\${1#"\${1%%[![:space:]]*}"} && value=\${value%"\${value##*[![:space:]]}"}; }
  # Takes a key, its value and the pattern of a reference. What a variable holds is never looked into.
  add() {
    local rest=$2 filled= reference name text
    while [[ ! $1 =~ $shell_keys && $rest =~ $3 ]]; do
      reference=\${BASH_REMATCH[0]} && name=\${reference//[^A-Za-z0-9_]/} && text=\${spillway_env[$name]}
      [[ $text != *$'\\n' ]] || { text=\${text%$'\\n'} && text=\${text%$'\\r'}; }
      [[ $3 != "$braced" || -n \${spillway_env[$name]+set} ]] || text=$reference
      [[ $reference != '$$'* ]] || text=\${reference:1}
      filled+=\${rest%%"$reference"*}$text && rest=\${rest#*"$reference"}
    done
    properties[$1]=$filled$rest
  }
  quote() {
    local slash='\\'
    value=\${1//"$slash"/"$slash$slash"} && value=\${value//'"'/"$slash"'"'}
    value=\${value//$'\\n'/"$slash"n} && value=\\"\${value//$'\\r'/"$slash"r}\\"
  }
  ignore() { echo "Spillway ignores $1; set it in ${fieldName(fields.properties)}" >&2; }
  # Another process of the container may be reading the file.
  replace() { cat >"$copy/.$$" && mv -f "$copy/.$$" "$copy/$1"; }

  for file in "$ours"/{,${ADDITIONS_DIRECTORY}/}{${FLAT_FILE},${YAML_FILE}}; do
    [[ ! -e $file ]] || while IFS=: read -r key _; do in_file[.\${key//'"'/}]=1; done <"$file"
  done
  while IFS= read -r line; do
    line=\${line#$'\\xef\\xbb\\xbf'} && line=\${line%%[[:space:]]#*} && trim "\${line%%:*}" && key=$value && trim "\${line#*:}"
    [[ $line == *:* && $key =~ $valid_key ]] || continue
    if [[ $key =~ $operator_keys || -n \${in_file[.$key]} ]]; then ignore "$key in ${PROPERTIES_VARIABLE}"; else add "$key" "$value" "$any"; fi
  done < <(printf '%s\\n' "\${spillway_env[${PROPERTIES_VARIABLE}]}")
  [[ -z $${SLOTS_VARIABLE} ]] || ignore ${SLOTS_VARIABLE}
  for variable in "\${!${DEFERRED_PREFIX}@}"; do
    line=\${spillway_env[$variable]} && key=\${line%%: *}
    [[ -n \${in_file[.$key]} ]] || add "$key" "\${line#*: }" "$braced"
  done
  ((\${#properties[@]} > 0)) || { printf %s "$FLINK_CONF_DIR"; exit; }

  flat= yaml=
  for key in "\${!properties[@]}"; do
    [[ -n \${properties[$key]} ]] || continue
    if [[ -e $source/${FLAT_FILE} && \${properties[$key]} == *[$'#\\r\\n']* ]]; then
      echo "The value of $key holds # or a line break, which ${FLAT_FILE} cannot; change it, or use Flink 1.19 or later and set ${fieldName(fields.version)}" >&2
      exit 1
    fi
    quote "\${properties[$key]}"
    flat+="$key: \${properties[$key]}"$'\\n' yaml+="\\"$key\\": $value"$'\\n'
  done
  mkdir -p "$copy" || exit
  for file in "$source"/*; do
    name=\${file##*/}
    if [[ $name == ${FLAT_FILE} ]]; then
      { cat "$file"; printf '\\n%s' "$flat"; } | replace "$name"
    elif [[ $name == ${YAML_FILE} ]]; then
      { cat "$file"; printf '\\n%s' "$yaml"; } | replace "$name"
    elif [[ $name == log4j-*.properties ]] && grep -q '^rootLogger' "$file" &&
      ! grep '^rootLogger[.]filter' "$file" | grep -qv '^rootLogger[.]filter[.]secrets[.]'; then
      # Flink logs every property and JVM option as it starts, and any of these may be a secret.
      {
        cat "$file"
        printf '\\nrootLogger.filter.secrets.%s' type=RegexFilter onMatch=DENY onMismatch=NEUTRAL \\
          'regex=(?s).*configuration property: .*|[ ]{4}.*'
      } | replace "$name"
    else
      [[ -e $copy/$name ]] || ln -sfn "$file" "$copy/$name"
    fi || exit
  done
  printf %s "$copy"
)
spillway_conf=$(spillway_expand "\${BASH_SOURCE[0]%/*}" "$SPILLWAY_CONF_COPY-$EUID") || exit 1
[[ -z $spillway_conf ]] || export FLINK_CONF_DIR=$spillway_conf
# The entrypoint would start a JVM for these, only to find the file read-only.
unset spillway_expand spillway_conf BASH_ENV ${PROPERTIES_VARIABLE} ${SLOTS_VARIABLE}
if [[ -n \${SPILLWAY_BASH_ENV-} ]]; then
  export BASH_ENV=$SPILLWAY_BASH_ENV
  [[ ! -e $BASH_ENV ]] || source "$BASH_ENV"
fi
`;

/** Carries the properties whose values only a pod can fill in. The guard reads these too, and `FLINK_PROPERTIES`. */
export function deferredVariables(model: ClusterModel): IEnvVar[] {
  return [...resolveProperties(model).properties.values()]
    .filter((property) => isLeftToPod(property) && !property.isFromVariable)
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ key, value }, i) => ({
      name: `${DEFERRED_PREFIX}${i + 1}`,
      value: literally(`${key}: ${value.trim()}`),
    }));
}

function needsExpansion(model: ClusterModel): boolean {
  if (model.hasLiteralProperties) return false;
  const { linesForPod } = resolveProperties(model);
  const isNamed = mainContainerOf(model.jobManager).env?.some(({ name }) => name === PROPERTIES_VARIABLE);
  const hasLines = linesForPod
    ? linesForPod.length > 0
    : isNamed || mayComeFromEnvFrom(model, PROPERTIES_VARIABLE);
  return hasLines || deferredVariables(model).length > 0;
}

export function expansionFiles(model: ClusterModel): Record<string, string> {
  return needsExpansion(model) ? { [EXPANSION_FILE]: script(model) } : {};
}

/** Has a container that runs Flink source the script. `conf` is where it mounts our ConfigMap. */
export function withExpansion(container: IContainer, model: ClusterModel, conf: string): IContainer {
  const { linesForPod } = resolveProperties(model);
  // What the file has taken over is left out. An empty variable still hides one from `envFrom`.
  const env = container.env?.map((variable) =>
    variable.name === PROPERTIES_VARIABLE && linesForPod
      ? { ...variable, value: linesForPod.join('\n') || undefined }
      : variable,
  );
  if (!needsExpansion(model)) return { ...container, env };
  const hasSlots = mainContainerOf(model.jobManager).env?.findLast(
    ({ name }) => name === SLOTS_VARIABLE,
  )?.value;
  return {
    ...container,
    env: [
      ...(env ?? []).map((each) =>
        each.name === 'BASH_ENV' ? { ...each, name: 'SPILLWAY_BASH_ENV' } : each,
      ),
      ...(hasSlots ? [{ name: SLOTS_VARIABLE }] : []),
      ...deferredVariables(model),
      { name: 'SPILLWAY_CONF_COPY', value: `${COPY_PREFIX}${container.name}` },
      { name: 'BASH_ENV', value: `${conf}/${EXPANSION_FILE}` },
    ],
  };
}
