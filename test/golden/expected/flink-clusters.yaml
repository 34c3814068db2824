full-session:
  children:
    - &a23
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata:
        annotations: {spillway.dev/closed-ports: "6126,7121,7122,7123,7124,7125,7126,26127"}
        labels: {spillway.dev/private-ports: FlinkCluster}
        name: wc-flink-ports
        namespace: data
      spec:
        ingress:
          - from: [{podSelector: {}}, {podSelector: {matchLabels: {team: a}}}, {ipBlock: {cidr: 192.0.2.0/24}}]
            ports:
              - {port: 6126, protocol: TCP}
              - {port: 7121, protocol: TCP}
              - {port: 7122, protocol: TCP}
              - {port: 7123, protocol: TCP}
              - {port: 7124, protocol: TCP}
              - {port: 7125, protocol: TCP}
              - {port: 7126, protocol: TCP}
              - {port: 26127, protocol: TCP}
          - ports:
              - {endPort: 6125, port: 1, protocol: TCP}
              - {endPort: 7120, port: 6127, protocol: TCP}
              - {endPort: 26126, port: 7127, protocol: TCP}
              - {endPort: 65535, port: 26128, protocol: TCP}
              - {protocol: UDP}
              - {protocol: SCTP}
        podSelector: {matchExpressions: [{key: component, operator: In, values: [jobmanager, taskmanager]}], matchLabels: {cluster: wc}}
        policyTypes: [Ingress]
    - apiVersion: v1
      data:
        config.yaml: |
          blob.server.port: 7124
          cluster.registration.error-delay: 1000
          env.java.default-opts.all: "--add-exports=java.base/sun.net.util=ALL-UNNAMED --add-exports=java.rmi/sun.rmi.registry=ALL-UNNAMED --add-exports=java.security.jgss/sun.security.krb5=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.api=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.file=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.parser=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.tree=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.util=ALL-UNNAMED --add-opens=java.base/sun.nio.ch=ALL-UNNAMED --add-opens=java.base/java.io=ALL-UNNAMED --add-opens=java.base/java.lang=ALL-UNNAMED --add-opens=java.base/java.lang.reflect=ALL-UNNAMED --add-opens=java.base/java.net=ALL-UNNAMED --add-opens=java.base/java.nio=ALL-UNNAMED --add-opens=java.base/java.text=ALL-UNNAMED --add-opens=java.base/java.time=ALL-UNNAMED --add-opens=java.base/java.util=ALL-UNNAMED --add-opens=java.base/java.util.concurrent=ALL-UNNAMED --add-opens=java.base/java.util.concurrent.atomic=ALL-UNNAMED --add-opens=java.base/java.util.concurrent.locks=ALL-UNNAMED"
          execution.checkpointing.interval: 10s
          jobmanager.archive.fs.dir: s3://state/checkpoints/spillway/data/flinkcluster/wc/ends
          jobmanager.memory.process.size: 1536m
          jobmanager.rpc.address: wc-jobmanager
          jobmanager.rpc.port: 7123
          metrics.internal.query-service.port: 6126
          query.server.port: 7125
          rest.port: 8082
          s3.endpoint: http://s3:9000
          state.backend.type: rocksdb
          state.checkpoints.dir: s3://state/checkpoints
          state.savepoints.dir: s3://state/savepoints
          taskmanager.data.port: 7121
          taskmanager.memory.process.size: 2304m
          taskmanager.numberOfTaskSlots: 2
          taskmanager.rpc.port: 7122
        expand-config.sh: |
          # Sourced through BASH_ENV. It points FLINK_CONF_DIR at a copy with the properties that variables give.
          spillway_expand() (
            set +efux
            shopt -s nullglob
            umask 022
            declare -A spillway_env=()
            while IFS= read -rd '' spillway_pair; do spillway_env[${spillway_pair%%=*}]=${spillway_pair#*=}; done < <(env -0)
            # Some of the names below may be the user's variables too.
            unset properties in_file
            declare -A properties=() in_file=()
            ours=$1 copy=$2 source=${FLINK_CONF_DIR:-${FLINK_HOME:-/opt/flink}/conf}
            braced='[$]?[$][{][A-Za-z_][A-Za-z0-9_]*[}]' any='[$]([{][A-Za-z_][A-Za-z0-9_]*[}]|[A-Za-z_][A-Za-z0-9_]*)'
            valid_key='^[A-Za-z0-9_./+=-]+$' shell_keys='^(env[.]java[.](default-)?opts|kubernetes[.]container-start-command-template)'
            operator_keys='^((kubernetes|spillway|containerized[.](master|taskmanager)[.]env)[.].*|execution[.]checkpointing[.](dir|savepoint-dir|storage|create-subdir|externalized-checkpoint-retention)|execution[.](savepoint|state-recovery)[.]path|execution[.](savepoint-restore-mode|state-recovery[.]claim-mode|target|shutdown-on-.*|submit-failed-.*)|state[.](checkpoints[.](dir|create-subdir)|savepoints[.]dir|checkpoint-storage)|state[.]backend([.](type|fs[.]checkpointdir))?|state[.](backend[.])?changelog[.]enabled|savepoints[.]state[.]backend[.]fs[.]dir|(job|task)manager[.](memory|heap|rpc|archive)[.].*|taskmanager[.]numberOfTaskSlots|(rest|taskmanager|metrics[.]internal|blob|query)[.].*port|high-availability([.](type|cluster-id|jobmanager[.]port))?|recovery[.]mode|fs[.]default-scheme|s3[.]entropy[.]key|security[.]ssl([.]rest)?[.]enabled|job-result-store[.]delete-on-commit|rest[.]cache[.]checkpoint-statistics[.]timeout|web[.]refresh-interval|parallelism[.]default|pipeline[.](jars|classpaths))$'

            trim() { value=${1#"${1%%[![:space:]]*}"} && value=${value%"${value##*[![:space:]]}"}; }
            # Takes a key, its value and the pattern of a reference. What a variable holds is never looked into.
            add() {
              local rest=$2 filled= reference name text
              while [[ ! $1 =~ $shell_keys && $rest =~ $3 ]]; do
                reference=${BASH_REMATCH[0]} && name=${reference//[^A-Za-z0-9_]/} && text=${spillway_env[$name]}
                [[ $text != *$'\n' ]] || { text=${text%$'\n'} && text=${text%$'\r'}; }
                [[ $3 != "$braced" || -n ${spillway_env[$name]+set} ]] || text=$reference
                [[ $reference != '$$'* ]] || text=${reference:1}
                filled+=${rest%%"$reference"*}$text && rest=${rest#*"$reference"}
              done
              properties[$1]=$filled$rest
            }
            quote() {
              local slash='\'
              value=${1//"$slash"/"$slash$slash"} && value=${value//'"'/"$slash"'"'}
              value=${value//$'\n'/"$slash"n} && value=\"${value//$'\r'/"$slash"r}\"
            }
            ignore() { echo "Spillway ignores $1; set it in spec.flinkProperties" >&2; }
            # Another process of the container may be reading the file.
            replace() { cat >"$copy/.$$" && mv -f "$copy/.$$" "$copy/$1"; }

            for file in "$ours"/{,additions/}{flink-conf.yaml,config.yaml}; do
              [[ ! -e $file ]] || while IFS=: read -r key _; do in_file[.${key//'"'/}]=1; done <"$file"
            done
            while IFS= read -r line; do
              line=${line#$'\xef\xbb\xbf'} && line=${line%%[[:space:]]#*} && trim "${line%%:*}" && key=$value && trim "${line#*:}"
              [[ $line == *:* && $key =~ $valid_key ]] || continue
              if [[ $key =~ $operator_keys || -n ${in_file[.$key]} ]]; then ignore "$key in FLINK_PROPERTIES"; else add "$key" "$value" "$any"; fi
            done < <(printf '%s\n' "${spillway_env[FLINK_PROPERTIES]}")
            [[ -z $TASK_MANAGER_NUMBER_OF_TASK_SLOTS ]] || ignore TASK_MANAGER_NUMBER_OF_TASK_SLOTS
            for variable in "${!SPILLWAY_PROPERTY_@}"; do
              line=${spillway_env[$variable]} && key=${line%%: *}
              [[ -n ${in_file[.$key]} ]] || add "$key" "${line#*: }" "$braced"
            done
            ((${#properties[@]} > 0)) || { printf %s "$FLINK_CONF_DIR"; exit; }

            flat= yaml=
            for key in "${!properties[@]}"; do
              [[ -n ${properties[$key]} ]] || continue
              if [[ -e $source/flink-conf.yaml && ${properties[$key]} == *[$'#\r\n']* ]]; then
                echo "The value of $key holds # or a line break, which flink-conf.yaml cannot; change it, or use Flink 1.19 or later and set spec.flinkVersion" >&2
                exit 1
              fi
              quote "${properties[$key]}"
              flat+="$key: ${properties[$key]}"$'\n' yaml+="\"$key\": $value"$'\n'
            done
            mkdir -p "$copy" || exit
            for file in "$source"/*; do
              name=${file##*/}
              if [[ $name == flink-conf.yaml ]]; then
                { cat "$file"; printf '\n%s' "$flat"; } | replace "$name"
              elif [[ $name == config.yaml ]]; then
                { cat "$file"; printf '\n%s' "$yaml"; } | replace "$name"
              elif [[ $name == log4j-*.properties ]] && grep -q '^rootLogger' "$file" &&
                ! grep '^rootLogger[.]filter' "$file" | grep -qv '^rootLogger[.]filter[.]secrets[.]'; then
                # Flink logs every property and JVM option as it starts, and any of these may be a secret.
                {
                  cat "$file"
                  printf '\nrootLogger.filter.secrets.%s' type=RegexFilter onMatch=DENY onMismatch=NEUTRAL \
                    'regex=(?s).*configuration property: .*|[ ]{4}.*'
                } | replace "$name"
              else
                [[ -e $copy/$name ]] || ln -sfn "$file" "$copy/$name"
              fi || exit
            done
            printf %s "$copy"
          )
          spillway_conf=$(spillway_expand "${BASH_SOURCE[0]%/*}" "$SPILLWAY_CONF_COPY-$EUID") || exit 1
          [[ -z $spillway_conf ]] || export FLINK_CONF_DIR=$spillway_conf
          # The entrypoint would start a JVM for these, only to find the file read-only.
          unset spillway_expand spillway_conf BASH_ENV FLINK_PROPERTIES TASK_MANAGER_NUMBER_OF_TASK_SLOTS
          if [[ -n ${SPILLWAY_BASH_ENV-} ]]; then
            export BASH_ENV=$SPILLWAY_BASH_ENV
            [[ ! -e $BASH_ENV ]] || source "$BASH_ENV"
          fi
        extra.properties: |
          a=b
        guarded-start.sh: |
          #!/usr/bin/env bash
          # A JobManager must not start while an earlier one may still complete checkpoints, nor run main() from the
          # same state twice. So each start first asks the guard, in the container beside it.
          entry=${SPILLWAY_ENTRY_PATH:-/docker-entrypoint.sh}
          bin=${FLINK_HOME:-/opt/flink}/bin
          [[ $1 == standalone-job || $1 == jobmanager || $3 == *kubernetes-application* || $3 == *kubernetes-session* ]] ||
            exec "$entry" "$@"

          trap 'exit 143' TERM
          token=$(date +%s%N)
          rm -f /opt/spillway/exchange/{ask,answer,deadline,alive}-*
          # Flink inherits this pipe, by which the guard knows that both still live.
          mkfifo /opt/spillway/exchange/alive-$token && exec {alive}<>/opt/spillway/exchange/alive-$token
          : >/opt/spillway/exchange/ask-$token
          echo 'Waiting for the guard to choose the state to start from'
          until [[ -e /opt/spillway/exchange/answer-$token ]]; do sleep 0.1; done
          for field in verdict detail state facts; do IFS= read -rd '' $field; done </opt/spillway/exchange/answer-$token
          if [[ $verdict != cleared ]]; then
            printf '%s\n' "$detail" | tee /dev/termination-log
            exit 78
          fi

          flags=(-Dspillway.run="$facts")
          [[ -z $detail ]] || flags=(-D{execution.checkpointing,state.checkpoints}.dir="$detail" "${flags[@]}")
          case $1 in
            standalone-job)
              [[ -z $state ]] || flags+=(--fromSavepoint "$state")
              set -- "$bin/standalone-job.sh" start-foreground "${flags[@]}" "${@:2}"
              ;;
            jobmanager)
              # In the first releases of Flink 1.15 this script takes no -D, so the flag is added as it hands over.
              export SPILLWAY_FLAG=${flags[-1]}
              set -- bash -c 'exec() { builtin exec "$@" "$SPILLWAY_FLAG"; }; . "$0"' "$bin/jobmanager.sh" start-foreground "${@:2}"
              ;;
            *)
              [[ -z $state ]] || flags+=(-Dexecution.{state-recovery,savepoint}.path="$state")
              set -- "$entry" "$1" "$2" "$3"' "$@"' flink "${flags[@]}"
              ;;
          esac
          [[ -e /opt/spillway/exchange/deadline-$token ]] || exec "$@"

          # Flink lives only as long as its lease. The loop starts no process, and so goes on when memory or process
          # ids have run out: it sleeps by reading from a pipe that nobody writes to.
          is_leased() {
            read -r deadline </opt/spillway/exchange/deadline-$token && read -r now _ </proc/uptime &&
              ((10#${now/./} < deadline))
          }
          exec {idle}<> <(:)
          is_ending= code=137
          trap 'is_ending=1' TERM
          if is_leased; then
            # In a process group of its own, since an image's entrypoint may leave shells between this one and Java.
            set -m
            "$@" &
            flink=$!
            set +m
            while [[ -z $is_ending ]] && kill -0 $flink 2>/dev/null && is_leased; do read -rt 0.1 -u $idle; done
            kill -KILL -- -$flink 2>/dev/null
            trap '' TERM
            wait $flink
            code=$?
          fi
          : >/opt/spillway/exchange/exited
          is_leased || echo 'The lease on the checkpoint store ran out, so Flink was stopped' | tee /dev/termination-log
          exit $code
        log4j-cli.properties: |
          rootLogger.level = INFO
          rootLogger.appenderRef.console.ref = console
          appender.console.name = console
          appender.console.type = Console
          appender.console.layout.type = PatternLayout
          appender.console.layout.pattern = %d{ISO8601} %-5p %c - %m%n
        log4j-console.properties: |
          rootLogger.level=WARN
        logback-console.xml: |
          <configuration>
            <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
              <encoder><pattern>%d{ISO8601} %-5p %c - %m%n</pattern></encoder>
            </appender>
            <root level="INFO"><appender-ref ref="console"/></root>
          </configuration>
      kind: ConfigMap
      metadata:
        labels:
          app: flink
          cluster: wc
          flinkoperator.k8s.io/revision-name: wc-89d73bd93c
          spillway.dev/launch: 8fd86d141e64de83b8bb1e133e5c4f07
          spillway.dev/owner-kind: FlinkCluster
        name: wc-configmap
        namespace: data
    - &a3
      apiVersion: v1
      kind: Service
      metadata: &a39
        annotations:
          cloud.google.com/load-balancer-type: Internal
          example.com/owner: data
          networking.gke.io/internal-load-balancer-allow-global-access: "true"
          networking.gke.io/load-balancer-type: Internal
          service.beta.kubernetes.io/aws-load-balancer-internal: "true"
          service.beta.kubernetes.io/aws-load-balancer-scheme: internal
          service.beta.kubernetes.io/azure-load-balancer-internal: "true"
        labels: {app: flink, cluster: wc, component: jobmanager, tier: ui}
        name: wc-jobmanager
        namespace: data
      spec:
        ports:
          - {name: rpc, port: 7123, protocol: TCP, targetPort: rpc}
          - {name: blob, port: 7124, protocol: TCP, targetPort: blob}
          - {name: query, port: 7125, protocol: TCP, targetPort: query}
          - {name: ui, port: 8082, protocol: TCP, targetPort: ui}
        publishNotReadyAddresses: true
        selector: {app: flink, cluster: wc, component: jobmanager}
        type: LoadBalancer
    - &a4
      apiVersion: v1
      kind: Service
      metadata: {labels: {app: flink, cluster: wc, component: taskmanager}, name: wc-taskmanager, namespace: data}
      spec:
        clusterIP: None
        ports:
          - {name: data, port: 7121, protocol: TCP, targetPort: data}
          - {name: rpc, port: 7122, protocol: TCP, targetPort: rpc}
          - {name: query, port: 7126, protocol: TCP, targetPort: query}
        publishNotReadyAddresses: true
        selector: {app: flink, cluster: wc, component: taskmanager}
        type: ClusterIP
    - &a5
      apiVersion: scheduling.volcano.sh/v1beta1
      kind: PodGroup
      metadata: {labels: {app: flink, cluster: wc}, name: flink-wc, namespace: data}
      spec: {minMember: 3, minResources: {cpu: 1500m, memory: "8589934592"}, priorityClassName: high, queue: streams}
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        labels:
          app: flink
          cluster: wc
          component: jobmanager
          flinkoperator.k8s.io/revision-name: wc-89d73bd93c
          spillway.dev/launch: 8fd86d141e64de83b8bb1e133e5c4f07
          spillway.dev/owner-kind: FlinkCluster
        name: wc-jobmanager
        namespace: data
      spec:
        replicas: 1
        selector: {matchLabels: {app: flink, cluster: wc, component: jobmanager}}
        serviceName: wc-jobmanager
        template:
          metadata:
            annotations: {example.com/note: jm naïve "text" $(HOME), scheduling.k8s.io/group-name: flink-wc}
            labels:
              app: flink
              cluster: wc
              component: jobmanager
              flinkoperator.k8s.io/revision-name: wc-89d73bd93c
              spillway.dev/launch: 8fd86d141e64de83b8bb1e133e5c4f07
              spillway.dev/owner-kind: FlinkCluster
              team: jm
          spec:
            affinity: &a6
              nodeAffinity:
                preferredDuringSchedulingIgnoredDuringExecution: [{preference: {matchExpressions: [{key: disk, operator: In, values: [jm]}]}, weight: 10}]
              podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {role: jm}}, topologyKey: zone}]}
            containers:
              - args: [bash, /opt/flink/conf/guarded-start.sh, jobmanager]
                env: &a7
                  - {name: HADOOP_CONF_DIR, value: /etc/hadoop}
                  - {name: GOOGLE_APPLICATION_CREDENTIALS, value: /etc/gcp/key.json}
                  - {name: JOB_MANAGER_CPU_LIMIT, valueFrom: {resourceFieldRef: {containerName: jobmanager, divisor: 1m, resource: limits.cpu}}}
                  - name: JOB_MANAGER_MEMORY_LIMIT
                    valueFrom: {resourceFieldRef: {containerName: jobmanager, divisor: 1Mi, resource: limits.memory}}
                  - {name: REGION, value: north}
                  - {name: TOKEN, valueFrom: {secretKeyRef: {key: key, name: vault}}}
                  - {name: SPILLWAY_CONF_COPY, value: /dev/shm/spillway-conf-jobmanager}
                  - {name: BASH_ENV, value: /opt/flink/conf/expand-config.sh}
                envFrom: [{configMapRef: {name: shared}}]
                image: example/job:7
                imagePullPolicy: IfNotPresent
                lifecycle: {preStop: {exec: {command: [sleep, "30"]}}}
                livenessProbe: {failureThreshold: 5, initialDelaySeconds: 5, periodSeconds: 30, tcpSocket: {port: 7123}, timeoutSeconds: 10}
                name: jobmanager
                ports: &a8
                  - {containerPort: 7124, name: blob}
                  - {containerPort: 7125, name: query}
                  - {containerPort: 7123, name: rpc}
                  - {containerPort: 8082, name: ui}
                  - {containerPort: 9249, name: jm-metrics, protocol: TCP}
                readinessProbe: {exec: {command: [jm]}, failureThreshold: 60, initialDelaySeconds: 5, periodSeconds: 5, timeoutSeconds: 10}
                resources: {limits: {cpu: "4.0", memory: 2Gi}, requests: {cpu: 0.5, memory: 2Gi}}
                startupProbe: {failureThreshold: 1220, periodSeconds: 2, tcpSocket: {port: 7123}, timeoutSeconds: 10}
                terminationMessagePolicy: FallbackToLogsOnError
                volumeMounts: &a9
                  - {mountPath: /scratch, name: jm-scratch, readOnly: false}
                  - {mountPath: /opt/spillway/exchange, name: spillway-exchange}
                  - {mountPath: /opt/flink/conf, name: flink-config-volume, readOnly: true}
                  - {mountPath: /etc/hadoop, name: hadoop-config-volume, readOnly: true}
                  - {mountPath: /etc/gcp/, name: gcp-service-account-volume, readOnly: true}
              - &a10
                env:
                  - {name: HADOOP_CONF_DIR, value: /etc/hadoop}
                  - {name: GOOGLE_APPLICATION_CREDENTIALS, value: /etc/gcp/key.json}
                  - {name: OWN, value: jm-shipper}
                image: example/jm-shipper:1
                name: jm-shipper
                volumeMounts: &a1
                  - {mountPath: /opt/flink/conf, name: flink-config-volume, readOnly: true}
                  - {mountPath: /etc/hadoop, name: hadoop-config-volume, readOnly: true}
                  - {mountPath: /etc/gcp/, name: gcp-service-account-volume, readOnly: true}
              - &a11
                args: [bash, -c, "trap 'exit 0' TERM; until [[ -e $$0/run.sh ]]; do sleep 0.1; done; exec bash \"$$0/run.sh\"", /opt/spillway/bridge]
                env:
                  - {name: HADOOP_CONF_DIR, value: /etc/hadoop}
                  - {name: GOOGLE_APPLICATION_CREDENTIALS, value: /etc/gcp/key.json}
                  - {name: REGION, value: north}
                  - {name: TOKEN, valueFrom: {secretKeyRef: {key: key, name: vault}}}
                envFrom: [{configMapRef: {name: shared}}]
                image: example/job:7
                imagePullPolicy: IfNotPresent
                lifecycle: {preStop: {exec: {command: [sleep, "30"]}}}
                name: spillway-bridge
                resources: {limits: {cpu: "1", memory: 384Mi}, requests: {cpu: 50m, memory: 160Mi}}
                terminationMessagePolicy: FallbackToLogsOnError
                volumeMounts:
                  - {mountPath: /scratch, name: jm-scratch, readOnly: false}
                  - {mountPath: /opt/spillway/bridge, name: spillway-bridge}
                  - {mountPath: /opt/flink/conf, name: flink-config-volume, readOnly: true}
                  - {mountPath: /etc/hadoop, name: hadoop-config-volume, readOnly: true}
                  - {mountPath: /etc/gcp/, name: gcp-service-account-volume, readOnly: true}
              - args: [pod, guard, /opt/flink/conf, "8082"]
                env:
                  - {name: HADOOP_CONF_DIR, value: /etc/hadoop}
                  - {name: GOOGLE_APPLICATION_CREDENTIALS, value: /etc/gcp/key.json}
                  - {name: REGION, value: north}
                  - {name: TOKEN, valueFrom: {secretKeyRef: {key: key, name: vault}}}
                  - {name: NODE_OPTIONS, value: --max-semi-space-size=1 --max-old-space-size=128}
                  - {name: UV_THREADPOOL_SIZE, value: "16"}
                  - name: SPILLWAY_ORDER
                    value: '{"isSession":true,"store":"s3://state/checkpoints/spillway/data/flinkcluster/wc/sessions/","uid":"","launch":1,"leaseMs":40000}'
                  - {name: SPILLWAY_BRIDGE, value: /opt/spillway/bridge}
                  - {name: SPILLWAY_JAR_ORDER, value: '{"type":"serve","port":26127,"stores":"s3://state/checkpoints/spillway/data/flinkjob"}'}
                envFrom: [{configMapRef: {name: shared}}]
                image: spillway:0.1.0
                imagePullPolicy: IfNotPresent
                lifecycle: {preStop: {exec: {command: [sleep, "30"]}}}
                name: spillway-guard
                ports: [{containerPort: 26127, name: spillway-jars}]
                resources: {limits: {cpu: "1", memory: 256Mi}, requests: {cpu: 10m, memory: 64Mi}}
                securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, readOnlyRootFilesystem: true}
                terminationMessagePolicy: FallbackToLogsOnError
                volumeMounts: &a12
                  - {mountPath: /scratch, name: jm-scratch, readOnly: false}
                  - {mountPath: /opt/spillway/bridge, name: spillway-bridge}
                  - {mountPath: /opt/spillway/exchange, name: spillway-exchange}
                  - {mountPath: /opt/flink/conf, name: flink-config-volume, readOnly: true}
                  - {mountPath: /etc/hadoop, name: hadoop-config-volume, readOnly: true}
                  - {mountPath: /etc/gcp/, name: gcp-service-account-volume, readOnly: true}
            hostAliases: [{hostnames: [jm], ip: 192.0.2.7}]
            imagePullSecrets: [{name: pull}]
            initContainers: &a13
              - &a35
                env:
                  - {name: HADOOP_CONF_DIR, value: /etc/hadoop}
                  - {name: GOOGLE_APPLICATION_CREDENTIALS, value: /etc/gcp/key.json}
                  - {name: REGION, value: north}
                  - {name: TOKEN, valueFrom: {secretKeyRef: {key: key, name: vault}}}
                  - {name: OWN, value: jm-init}
                image: example/jm-init:1
                name: jm-init
                volumeMounts: *a1
            nodeSelector: {pool: jm}
            priorityClassName: high
            schedulerName: volcano
            securityContext: {runAsUser: 9999, supplementalGroups: [2]}
            serviceAccountName: flink
            terminationGracePeriodSeconds: 60
            tolerations: [{effect: NoSchedule, key: jm, operator: Exists}]
            volumes:
              - {name: jm-scratch}
              - {emptyDir: {sizeLimit: 1024Mi}, name: jm-cache}
              - &a2
                name: flink-config-volume
                projected:
                  sources:
                    - &a37
                      configMap:
                        items:
                          - {key: log4j-console.properties, path: log4j-console.properties}
                          - {key: log4j-cli.properties, path: log4j-cli.properties}
                          - {key: logback-console.xml, path: logback-console.xml}
                          - {key: extra.properties, path: extra.properties}
                          - {key: guarded-start.sh, path: guarded-start.sh}
                          - {key: expand-config.sh, path: expand-config.sh}
                        name: wc-configmap
                    - {secret: {items: [{key: config.yaml, path: config.yaml}], name: wc-89d73bd93c-1}}
              - {configMap: {name: hadoop}, name: hadoop-config-volume}
              - {name: gcp-service-account-volume, secret: {secretName: gcp}}
              - {emptyDir: {}, name: spillway-exchange}
              - {emptyDir: {medium: Memory}, name: spillway-bridge}
        volumeClaimTemplates:
          - metadata: {name: jm-state}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10240Mi}}, storageClassName: fast}
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        labels:
          app: flink
          cluster: wc
          component: taskmanager
          flinkoperator.k8s.io/revision-name: wc-89d73bd93c
          spillway.dev/launch: 8fd86d141e64de83b8bb1e133e5c4f07
          spillway.dev/owner-kind: FlinkCluster
        name: wc-taskmanager
        namespace: data
      spec:
        podManagementPolicy: Parallel
        replicas: 2
        selector: {matchLabels: {app: flink, cluster: wc, component: taskmanager}}
        serviceName: wc-taskmanager
        template:
          metadata:
            annotations: {example.com/note: tm naïve "text" $(HOME), scheduling.k8s.io/group-name: flink-wc}
            labels:
              app: flink
              cluster: wc
              component: taskmanager
              flinkoperator.k8s.io/revision-name: wc-89d73bd93c
              spillway.dev/launch: 8fd86d141e64de83b8bb1e133e5c4f07
              spillway.dev/owner-kind: FlinkCluster
              team: tm
          spec:
            affinity: &a14
              nodeAffinity:
                preferredDuringSchedulingIgnoredDuringExecution: [{preference: {matchExpressions: [{key: disk, operator: In, values: [tm]}]}, weight: 10}]
              podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {role: tm}}, topologyKey: zone}]}
            containers: &a15
              - args: [taskmanager]
                env:
                  - {name: HADOOP_CONF_DIR, value: /etc/hadoop}
                  - {name: GOOGLE_APPLICATION_CREDENTIALS, value: /etc/gcp/key.json}
                  - name: TASK_MANAGER_CPU_LIMIT
                    valueFrom: {resourceFieldRef: {containerName: taskmanager, divisor: 1m, resource: limits.cpu}}
                  - name: TASK_MANAGER_MEMORY_LIMIT
                    valueFrom: {resourceFieldRef: {containerName: taskmanager, divisor: 1Mi, resource: limits.memory}}
                  - {name: REGION, value: north}
                  - {name: TOKEN, valueFrom: {secretKeyRef: {key: key, name: vault}}}
                  - {name: SPILLWAY_CONF_COPY, value: /dev/shm/spillway-conf-taskmanager}
                  - {name: BASH_ENV, value: /opt/flink/conf/expand-config.sh}
                envFrom: [{configMapRef: {name: shared}}]
                image: example/job:7
                imagePullPolicy: IfNotPresent
                lifecycle: {preStop: {exec: {command: [sleep, "30"]}}}
                livenessProbe: {failureThreshold: 5, initialDelaySeconds: 5, periodSeconds: 30, tcpSocket: {port: 7122}, timeoutSeconds: 10}
                name: taskmanager
                ports:
                  - {containerPort: 7121, name: data}
                  - {containerPort: 7126, name: query}
                  - {containerPort: 7122, name: rpc}
                  - {containerPort: 9249, name: tm-metrics, protocol: TCP}
                readinessProbe: {exec: {command: [tm]}, failureThreshold: 60, initialDelaySeconds: 5, periodSeconds: 5, timeoutSeconds: 10}
                resources: {limits: {cpu: "4.0", memory: 3072Mi}, requests: {cpu: 0.5, memory: 3072Mi}}
                startupProbe: {failureThreshold: 1200, periodSeconds: 2, tcpSocket: {port: 7122}, timeoutSeconds: 10}
                terminationMessagePolicy: FallbackToLogsOnError
                volumeMounts:
                  - {mountPath: /scratch, name: tm-scratch, readOnly: false}
                  - {mountPath: /opt/flink/conf, name: flink-config-volume, readOnly: true}
                  - {mountPath: /etc/hadoop, name: hadoop-config-volume, readOnly: true}
                  - {mountPath: /etc/gcp/, name: gcp-service-account-volume, readOnly: true}
              - env:
                  - {name: HADOOP_CONF_DIR, value: /etc/hadoop}
                  - {name: GOOGLE_APPLICATION_CREDENTIALS, value: /etc/gcp/key.json}
                  - {name: OWN, value: tm-shipper}
                image: example/tm-shipper:1
                name: tm-shipper
                volumeMounts: *a1
            hostAliases: [{hostnames: [tm], ip: 192.0.2.7}]
            imagePullSecrets: [{name: pull}]
            initContainers: &a16
              - env:
                  - {name: HADOOP_CONF_DIR, value: /etc/hadoop}
                  - {name: GOOGLE_APPLICATION_CREDENTIALS, value: /etc/gcp/key.json}
                  - {name: REGION, value: north}
                  - {name: TOKEN, valueFrom: {secretKeyRef: {key: key, name: vault}}}
                  - {name: OWN, value: tm-init}
                image: example/tm-init:1
                name: tm-init
                volumeMounts: *a1
            nodeSelector: {pool: tm}
            priorityClassName: high
            schedulerName: volcano
            securityContext: {runAsUser: 9999, supplementalGroups: [2]}
            serviceAccountName: flink
            terminationGracePeriodSeconds: 60
            tolerations: [{effect: NoSchedule, key: tm, operator: Exists}]
            volumes:
              - {name: tm-scratch}
              - {emptyDir: {sizeLimit: 1024Mi}, name: tm-cache}
              - *a2
              - {configMap: {name: hadoop}, name: hadoop-config-volume}
              - {name: gcp-service-account-volume, secret: {secretName: gcp}}
        volumeClaimTemplates:
          - metadata: {name: tm-state}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10240Mi}}, storageClassName: fast}
    - &a20
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {annotations: {a: b}, labels: {app: flink, cluster: wc, component: jobmanager}, name: wc-jobmanager, namespace: data}
      spec:
        rules:
          - host: wc.example.com
            http: {paths: [{backend: {service: {name: wc-jobmanager, port: {name: ui}}}, path: /, pathType: Prefix}]}
        tls: [{hosts: [wc.example.com], secretName: tls}]
    - &a21
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {labels: {app: flink, cluster: wc}, name: flink-wc, namespace: data}
      spec: {maxUnavailable: 0, selector: {matchLabels: {app: flink, cluster: wc}}}
    - &a22
      apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {labels: {app: flink, cluster: wc}, name: flink-wc, namespace: data}
      spec:
        maxReplicas: 5
        metrics: [{resource: {name: memory, target: {averageValue: 1024Mi, type: AverageValue}}, type: Resource}]
        minReplicas: 1
        scaleTargetRef: {apiVersion: flinkoperator.k8s.io/v1beta1, kind: FlinkCluster, name: wc}
  findings: []
full-detached:
  children:
    - &a33
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata:
        annotations: {spillway.dev/closed-ports: "6126,7121,7122,7123,7124,7125,7126"}
        labels: {spillway.dev/private-ports: FlinkCluster}
        name: wc-flink-ports
        namespace: data
      spec:
        ingress:
          - from: [{podSelector: {}}, {podSelector: {matchLabels: {team: a}}}, {ipBlock: {cidr: 192.0.2.0/24}}]
            ports:
              - {port: 6126, protocol: TCP}
              - {port: 7121, protocol: TCP}
              - {port: 7122, protocol: TCP}
              - {port: 7123, protocol: TCP}
              - {port: 7124, protocol: TCP}
              - {port: 7125, protocol: TCP}
              - {port: 7126, protocol: TCP}
          - ports:
              - {endPort: 6125, port: 1, protocol: TCP}
              - {endPort: 7120, port: 6127, protocol: TCP}
              - {endPort: 65535, port: 7127, protocol: TCP}
              - {protocol: UDP}
              - {protocol: SCTP}
        podSelector: {matchExpressions: [{key: component, operator: In, values: [jobmanager, taskmanager]}], matchLabels: {cluster: wc}}
        policyTypes: [Ingress]
    - apiVersion: v1
      data: &a24
        config.yaml: |
          blob.server.port: 7124
          cluster.registration.error-delay: 1000
          env.java.default-opts.all: "--add-exports=java.base/sun.net.util=ALL-UNNAMED --add-exports=java.rmi/sun.rmi.registry=ALL-UNNAMED --add-exports=java.security.jgss/sun.security.krb5=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.api=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.file=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.parser=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.tree=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.util=ALL-UNNAMED --add-opens=java.base/sun.nio.ch=ALL-UNNAMED --add-opens=java.base/java.io=ALL-UNNAMED --add-opens=java.base/java.lang=ALL-UNNAMED --add-opens=java.base/java.lang.reflect=ALL-UNNAMED --add-opens=java.base/java.net=ALL-UNNAMED --add-opens=java.base/java.nio=ALL-UNNAMED --add-opens=java.base/java.text=ALL-UNNAMED --add-opens=java.base/java.time=ALL-UNNAMED --add-opens=java.base/java.util=ALL-UNNAMED --add-opens=java.base/java.util.concurrent=ALL-UNNAMED --add-opens=java.base/java.util.concurrent.atomic=ALL-UNNAMED --add-opens=java.base/java.util.concurrent.locks=ALL-UNNAMED"
          execution.checkpointing.create-subdir: true
          execution.checkpointing.externalized-checkpoint-retention: RETAIN_ON_CANCELLATION
          execution.checkpointing.interval: 10s
          execution.state-recovery.claim-mode: NO_CLAIM
          jobmanager.archive.fs.dir: s3://state/checkpoints/spillway/data/flinkcluster/wc/ends
          jobmanager.memory.process.size: 1536m
          jobmanager.rpc.address: wc-jobmanager
          jobmanager.rpc.port: 7123
          metrics.internal.query-service.port: 6126
          query.server.port: 7125
          rest.port: 8082
          s3.endpoint: http://s3:9000
          state.backend.type: rocksdb
          state.checkpoints.dir: s3://state/checkpoints
          state.savepoints.dir: s3://state/savepoints
          taskmanager.data.port: 7121
          taskmanager.memory.process.size: 2304m
          taskmanager.numberOfTaskSlots: 2
          taskmanager.rpc.port: 7122
        expand-config.sh: |
          # Sourced through BASH_ENV. It points FLINK_CONF_DIR at a copy with the properties that variables give.
          spillway_expand() (
            set +efux
            shopt -s nullglob
            umask 022
            declare -A spillway_env=()
            while IFS= read -rd '' spillway_pair; do spillway_env[${spillway_pair%%=*}]=${spillway_pair#*=}; done < <(env -0)
            # Some of the names below may be the user's variables too.
            unset properties in_file
            declare -A properties=() in_file=()
            ours=$1 copy=$2 source=${FLINK_CONF_DIR:-${FLINK_HOME:-/opt/flink}/conf}
            braced='[$]?[$][{][A-Za-z_][A-Za-z0-9_]*[}]' any='[$]([{][A-Za-z_][A-Za-z0-9_]*[}]|[A-Za-z_][A-Za-z0-9_]*)'
            valid_key='^[A-Za-z0-9_./+=-]+$' shell_keys='^(env[.]java[.](default-)?opts|kubernetes[.]container-start-command-template)'
            operator_keys='^((kubernetes|spillway|containerized[.](master|taskmanager)[.]env)[.].*|execution[.]checkpointing[.](dir|savepoint-dir|storage|create-subdir|externalized-checkpoint-retention)|execution[.](savepoint|state-recovery)[.]path|execution[.](savepoint-restore-mode|state-recovery[.]claim-mode|target|shutdown-on-.*|submit-failed-.*)|state[.](checkpoints[.](dir|create-subdir)|savepoints[.]dir|checkpoint-storage)|state[.]backend([.](type|fs[.]checkpointdir))?|state[.](backend[.])?changelog[.]enabled|savepoints[.]state[.]backend[.]fs[.]dir|(job|task)manager[.](memory|heap|rpc|archive)[.].*|taskmanager[.]numberOfTaskSlots|(rest|taskmanager|metrics[.]internal|blob|query)[.].*port|high-availability([.](type|cluster-id|jobmanager[.]port))?|recovery[.]mode|fs[.]default-scheme|s3[.]entropy[.]key|security[.]ssl([.]rest)?[.]enabled|job-result-store[.]delete-on-commit|rest[.]cache[.]checkpoint-statistics[.]timeout|web[.]refresh-interval|parallelism[.]default|pipeline[.](jars|classpaths))$'

            trim() { value=${1#"${1%%[![:space:]]*}"} && value=${value%"${value##*[![:space:]]}"}; }
            # Takes a key, its value and the pattern of a reference. What a variable holds is never looked into.
            add() {
              local rest=$2 filled= reference name text
              while [[ ! $1 =~ $shell_keys && $rest =~ $3 ]]; do
                reference=${BASH_REMATCH[0]} && name=${reference//[^A-Za-z0-9_]/} && text=${spillway_env[$name]}
                [[ $text != *$'\n' ]] || { text=${text%$'\n'} && text=${text%$'\r'}; }
                [[ $3 != "$braced" || -n ${spillway_env[$name]+set} ]] || text=$reference
                [[ $reference != '$$'* ]] || text=${reference:1}
                filled+=${rest%%"$reference"*}$text && rest=${rest#*"$reference"}
              done
              properties[$1]=$filled$rest
            }
            quote() {
              local slash='\'
              value=${1//"$slash"/"$slash$slash"} && value=${value//'"'/"$slash"'"'}
              value=${value//$'\n'/"$slash"n} && value=\"${value//$'\r'/"$slash"r}\"
            }
            ignore() { echo "Spillway ignores $1; set it in spec.flinkProperties" >&2; }
            # Another process of the container may be reading the file.
            replace() { cat >"$copy/.$$" && mv -f "$copy/.$$" "$copy/$1"; }

            for file in "$ours"/{,additions/}{flink-conf.yaml,config.yaml}; do
              [[ ! -e $file ]] || while IFS=: read -r key _; do in_file[.${key//'"'/}]=1; done <"$file"
            done
            while IFS= read -r line; do
              line=${line#$'\xef\xbb\xbf'} && line=${line%%[[:space:]]#*} && trim "${line%%:*}" && key=$value && trim "${line#*:}"
              [[ $line == *:* && $key =~ $valid_key ]] || continue
              if [[ $key =~ $operator_keys || -n ${in_file[.$key]} ]]; then ignore "$key in FLINK_PROPERTIES"; else add "$key" "$value" "$any"; fi
            done < <(printf '%s\n' "${spillway_env[FLINK_PROPERTIES]}")
            [[ -z $TASK_MANAGER_NUMBER_OF_TASK_SLOTS ]] || ignore TASK_MANAGER_NUMBER_OF_TASK_SLOTS
            for variable in "${!SPILLWAY_PROPERTY_@}"; do
              line=${spillway_env[$variable]} && key=${line%%: *}
              [[ -n ${in_file[.$key]} ]] || add "$key" "${line#*: }" "$braced"
            done
            ((${#properties[@]} > 0)) || { printf %s "$FLINK_CONF_DIR"; exit; }

            flat= yaml=
            for key in "${!properties[@]}"; do
              [[ -n ${properties[$key]} ]] || continue
              if [[ -e $source/flink-conf.yaml && ${properties[$key]} == *[$'#\r\n']* ]]; then
                echo "The value of $key holds # or a line break, which flink-conf.yaml cannot; change it, or use Flink 1.19 or later and set spec.flinkVersion" >&2
                exit 1
              fi
              quote "${properties[$key]}"
              flat+="$key: ${properties[$key]}"$'\n' yaml+="\"$key\": $value"$'\n'
            done
            mkdir -p "$copy" || exit
            for file in "$source"/*; do
              name=${file##*/}
              if [[ $name == flink-conf.yaml ]]; then
                { cat "$file"; printf '\n%s' "$flat"; } | replace "$name"
              elif [[ $name == config.yaml ]]; then
                { cat "$file"; printf '\n%s' "$yaml"; } | replace "$name"
              elif [[ $name == log4j-*.properties ]] && grep -q '^rootLogger' "$file" &&
                ! grep '^rootLogger[.]filter' "$file" | grep -qv '^rootLogger[.]filter[.]secrets[.]'; then
                # Flink logs every property and JVM option as it starts, and any of these may be a secret.
                {
                  cat "$file"
                  printf '\nrootLogger.filter.secrets.%s' type=RegexFilter onMatch=DENY onMismatch=NEUTRAL \
                    'regex=(?s).*configuration property: .*|[ ]{4}.*'
                } | replace "$name"
              else
                [[ -e $copy/$name ]] || ln -sfn "$file" "$copy/$name"
              fi || exit
            done
            printf %s "$copy"
          )
          spillway_conf=$(spillway_expand "${BASH_SOURCE[0]%/*}" "$SPILLWAY_CONF_COPY-$EUID") || exit 1
          [[ -z $spillway_conf ]] || export FLINK_CONF_DIR=$spillway_conf
          # The entrypoint would start a JVM for these, only to find the file read-only.
          unset spillway_expand spillway_conf BASH_ENV FLINK_PROPERTIES TASK_MANAGER_NUMBER_OF_TASK_SLOTS
          if [[ -n ${SPILLWAY_BASH_ENV-} ]]; then
            export BASH_ENV=$SPILLWAY_BASH_ENV
            [[ ! -e $BASH_ENV ]] || source "$BASH_ENV"
          fi
        extra.properties: |
          a=b
        guarded-start.sh: |
          #!/usr/bin/env bash
          # A JobManager must not start while an earlier one may still complete checkpoints, nor run main() from the
          # same state twice. So each start first asks the guard, in the container beside it.
          entry=${SPILLWAY_ENTRY_PATH:-/docker-entrypoint.sh}
          bin=${FLINK_HOME:-/opt/flink}/bin
          [[ $1 == standalone-job || $1 == jobmanager || $3 == *kubernetes-application* || $3 == *kubernetes-session* ]] ||
            exec "$entry" "$@"

          trap 'exit 143' TERM
          token=$(date +%s%N)
          rm -f /opt/spillway/exchange/{ask,answer,deadline,alive}-*
          # Flink inherits this pipe, by which the guard knows that both still live.
          mkfifo /opt/spillway/exchange/alive-$token && exec {alive}<>/opt/spillway/exchange/alive-$token
          : >/opt/spillway/exchange/ask-$token
          echo 'Waiting for the guard to choose the state to start from'
          until [[ -e /opt/spillway/exchange/answer-$token ]]; do sleep 0.1; done
          for field in verdict detail state facts; do IFS= read -rd '' $field; done </opt/spillway/exchange/answer-$token
          if [[ $verdict != cleared ]]; then
            printf '%s\n' "$detail" | tee /dev/termination-log
            exit 78
          fi

          flags=(-Dspillway.run="$facts")
          [[ -z $detail ]] || flags=(-D{execution.checkpointing,state.checkpoints}.dir="$detail" "${flags[@]}")
          case $1 in
            standalone-job)
              [[ -z $state ]] || flags+=(--fromSavepoint "$state")
              set -- "$bin/standalone-job.sh" start-foreground "${flags[@]}" "${@:2}"
              ;;
            jobmanager)
              # In the first releases of Flink 1.15 this script takes no -D, so the flag is added as it hands over.
              export SPILLWAY_FLAG=${flags[-1]}
              set -- bash -c 'exec() { builtin exec "$@" "$SPILLWAY_FLAG"; }; . "$0"' "$bin/jobmanager.sh" start-foreground "${@:2}"
              ;;
            *)
              [[ -z $state ]] || flags+=(-Dexecution.{state-recovery,savepoint}.path="$state")
              set -- "$entry" "$1" "$2" "$3"' "$@"' flink "${flags[@]}"
              ;;
          esac
          [[ -e /opt/spillway/exchange/deadline-$token ]] || exec "$@"

          # Flink lives only as long as its lease. The loop starts no process, and so goes on when memory or process
          # ids have run out: it sleeps by reading from a pipe that nobody writes to.
          is_leased() {
            read -r deadline </opt/spillway/exchange/deadline-$token && read -r now _ </proc/uptime &&
              ((10#${now/./} < deadline))
          }
          exec {idle}<> <(:)
          is_ending= code=137
          trap 'is_ending=1' TERM
          if is_leased; then
            # In a process group of its own, since an image's entrypoint may leave shells between this one and Java.
            set -m
            "$@" &
            flink=$!
            set +m
            while [[ -z $is_ending ]] && kill -0 $flink 2>/dev/null && is_leased; do read -rt 0.1 -u $idle; done
            kill -KILL -- -$flink 2>/dev/null
            trap '' TERM
            wait $flink
            code=$?
          fi
          : >/opt/spillway/exchange/exited
          is_leased || echo 'The lease on the checkpoint store ran out, so Flink was stopped' | tee /dev/termination-log
          exit $code
        log4j-cli.properties: |
          rootLogger.level = INFO
          rootLogger.appenderRef.console.ref = console
          appender.console.name = console
          appender.console.type = Console
          appender.console.layout.type = PatternLayout
          appender.console.layout.pattern = %d{ISO8601} %-5p %c - %m%n
        log4j-console.properties: |
          rootLogger.level=WARN
        logback-console.xml: |
          <configuration>
            <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
              <encoder><pattern>%d{ISO8601} %-5p %c - %m%n</pattern></encoder>
            </appender>
            <root level="INFO"><appender-ref ref="console"/></root>
          </configuration>
        submit-job.sh: |
          #!/usr/bin/env bash
          # Waits up to five minutes for the JobManager's port, then submits the job with what its guard chose.
          for _ in $(seq 300); do
            timeout 5 bash -c ': <"/dev/tcp/${FLINK_JM_ADDR%:*}/${FLINK_JM_ADDR##*:}"' 2>/dev/null && break
            sleep 1
          done
          [[ -z $SPILLWAY_CHECKPOINTS ]] || set -- -D{execution.checkpointing,state.checkpoints}.dir="$SPILLWAY_CHECKPOINTS" "$@"
          [[ -z $SPILLWAY_RESTORE_FROM ]] || set -- --fromSavepoint "$SPILLWAY_RESTORE_FROM" "$@"
          exec "${FLINK_HOME:-/opt/flink}/bin/flink" run "$@"
      kind: ConfigMap
      metadata:
        labels: &a18
          app: flink
          cluster: wc
          flinkoperator.k8s.io/revision-name: wc-fa3f1122fd
          spillway.dev/launch: b63fc365f6f1eafbc669e92f2dfe91f3
          spillway.dev/owner-kind: FlinkCluster
        name: wc-configmap
        namespace: data
    - *a3
    - *a4
    - *a5
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        labels:
          app: flink
          cluster: wc
          component: jobmanager
          flinkoperator.k8s.io/revision-name: wc-fa3f1122fd
          spillway.dev/launch: b63fc365f6f1eafbc669e92f2dfe91f3
          spillway.dev/owner-kind: FlinkCluster
        name: wc-jobmanager
        namespace: data
      spec:
        replicas: 1
        selector: {matchLabels: {app: flink, cluster: wc, component: jobmanager}}
        serviceName: wc-jobmanager
        template:
          metadata:
            annotations: {example.com/note: jm naïve "text" $(HOME), scheduling.k8s.io/group-name: flink-wc}
            labels:
              app: flink
              cluster: wc
              component: jobmanager
              flinkoperator.k8s.io/revision-name: wc-fa3f1122fd
              spillway.dev/launch: b63fc365f6f1eafbc669e92f2dfe91f3
              spillway.dev/owner-kind: FlinkCluster
              team: jm
          spec:
            affinity: *a6
            containers:
              - &a25
                args: [bash, /opt/flink/conf/guarded-start.sh, jobmanager]
                env: *a7
                envFrom: [{configMapRef: {name: shared}}]
                image: example/job:7
                imagePullPolicy: IfNotPresent
                lifecycle: {preStop: {exec: {command: [sleep, "30"]}}}
                livenessProbe: {failureThreshold: 5, initialDelaySeconds: 5, periodSeconds: 30, tcpSocket: {port: 7123}, timeoutSeconds: 10}
                name: jobmanager
                ports: *a8
                readinessProbe: {exec: {command: [jm]}, failureThreshold: 60, initialDelaySeconds: 5, periodSeconds: 5, timeoutSeconds: 10}
                resources: {limits: {cpu: "4.0", memory: 2Gi}, requests: {cpu: 0.5, memory: 2Gi}}
                startupProbe: {failureThreshold: 1200, periodSeconds: 2, tcpSocket: {port: 7123}, timeoutSeconds: 10}
                terminationMessagePolicy: FallbackToLogsOnError
                volumeMounts: *a9
              - *a10
              - *a11
              - args: [pod, guard, /opt/flink/conf, "8082"]
                env:
                  - {name: HADOOP_CONF_DIR, value: /etc/hadoop}
                  - {name: GOOGLE_APPLICATION_CREDENTIALS, value: /etc/gcp/key.json}
                  - {name: REGION, value: north}
                  - {name: TOKEN, valueFrom: {secretKeyRef: {key: key, name: vault}}}
                  - {name: NODE_OPTIONS, value: --max-semi-space-size=1 --max-old-space-size=128}
                  - {name: UV_THREADPOOL_SIZE, value: "16"}
                  - name: SPILLWAY_ORDER
                    value: '{"uid":"","isHighlyAvailable":false,"isSubmitted":true,"archive":"s3://state/checkpoints/spillway/data/flinkcluster/wc/ends","savepoints":"s3://state/own-savepoints","store":"s3://state/checkpoints/spillway/data/flinkcluster/wc","launch":1,"jobId":"b63fc365f6f1eafbc669e92f2dfe91f3","origin":{"type":"First","path":"s3://state/savepoint-1","request":"9f00fcce8ac3","since":1},"used":[],"isRecovery":false,"leaseMs":60000}'
                  - {name: SPILLWAY_BRIDGE, value: /opt/spillway/bridge}
                envFrom: [{configMapRef: {name: shared}}]
                image: spillway:0.1.0
                imagePullPolicy: IfNotPresent
                lifecycle: {preStop: {exec: {command: [sleep, "30"]}}}
                name: spillway-guard
                resources: {limits: {cpu: "1", memory: 256Mi}, requests: {cpu: 10m, memory: 64Mi}}
                securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, readOnlyRootFilesystem: true}
                terminationMessagePolicy: FallbackToLogsOnError
                volumeMounts: *a12
            hostAliases: [{hostnames: [jm], ip: 192.0.2.7}]
            imagePullSecrets: [{name: pull}]
            initContainers: *a13
            nodeSelector: {pool: jm}
            priorityClassName: high
            schedulerName: volcano
            securityContext: {runAsUser: 9999, supplementalGroups: [2]}
            serviceAccountName: flink
            terminationGracePeriodSeconds: 60
            tolerations: [{effect: NoSchedule, key: jm, operator: Exists}]
            volumes:
              - {name: jm-scratch}
              - {emptyDir: {sizeLimit: 1024Mi}, name: jm-cache}
              - &a17
                name: flink-config-volume
                projected:
                  sources:
                    - &a26
                      configMap:
                        items:
                          - {key: log4j-console.properties, path: log4j-console.properties}
                          - {key: log4j-cli.properties, path: log4j-cli.properties}
                          - {key: logback-console.xml, path: logback-console.xml}
                          - {key: extra.properties, path: extra.properties}
                          - {key: submit-job.sh, path: submit-job.sh}
                          - {key: guarded-start.sh, path: guarded-start.sh}
                          - {key: expand-config.sh, path: expand-config.sh}
                        name: wc-configmap
                    - {secret: {items: [{key: config.yaml, path: config.yaml}], name: wc-fa3f1122fd-1}}
              - {configMap: {name: hadoop}, name: hadoop-config-volume}
              - {name: gcp-service-account-volume, secret: {secretName: gcp}}
              - {emptyDir: {}, name: spillway-exchange}
              - {emptyDir: {medium: Memory}, name: spillway-bridge}
        volumeClaimTemplates:
          - metadata: {name: jm-state}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10240Mi}}, storageClassName: fast}
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        labels:
          app: flink
          cluster: wc
          component: taskmanager
          flinkoperator.k8s.io/revision-name: wc-fa3f1122fd
          spillway.dev/launch: b63fc365f6f1eafbc669e92f2dfe91f3
          spillway.dev/owner-kind: FlinkCluster
        name: wc-taskmanager
        namespace: data
      spec:
        podManagementPolicy: Parallel
        replicas: 2
        selector: {matchLabels: {app: flink, cluster: wc, component: taskmanager}}
        serviceName: wc-taskmanager
        template:
          metadata:
            annotations: {example.com/note: tm naïve "text" $(HOME), scheduling.k8s.io/group-name: flink-wc}
            labels:
              app: flink
              cluster: wc
              component: taskmanager
              flinkoperator.k8s.io/revision-name: wc-fa3f1122fd
              spillway.dev/launch: b63fc365f6f1eafbc669e92f2dfe91f3
              spillway.dev/owner-kind: FlinkCluster
              team: tm
          spec:
            affinity: *a14
            containers: *a15
            hostAliases: [{hostnames: [tm], ip: 192.0.2.7}]
            imagePullSecrets: [{name: pull}]
            initContainers: *a16
            nodeSelector: {pool: tm}
            priorityClassName: high
            schedulerName: volcano
            securityContext: {runAsUser: 9999, supplementalGroups: [2]}
            serviceAccountName: flink
            terminationGracePeriodSeconds: 60
            tolerations: [{effect: NoSchedule, key: tm, operator: Exists}]
            volumes:
              - {name: tm-scratch}
              - {emptyDir: {sizeLimit: 1024Mi}, name: tm-cache}
              - *a17
              - {configMap: {name: hadoop}, name: hadoop-config-volume}
              - {name: gcp-service-account-volume, secret: {secretName: gcp}}
        volumeClaimTemplates:
          - metadata: {name: tm-state}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10240Mi}}, storageClassName: fast}
    - apiVersion: batch/v1
      kind: Job
      metadata: {labels: *a18, name: wc-job-submitter, namespace: data}
      spec:
        backoffLimit: 0
        template:
          metadata:
            annotations: {example.com/note: submit naïve "text" $(HOME), scheduling.k8s.io/group-name: flink-wc}
            labels:
              app: flink
              cluster: wc
              flinkoperator.k8s.io/revision-name: wc-fa3f1122fd
              spillway.dev/launch: b63fc365f6f1eafbc669e92f2dfe91f3
              spillway.dev/owner-kind: FlinkCluster
              team: submit
          spec:
            affinity: &a29
              nodeAffinity:
                preferredDuringSchedulingIgnoredDuringExecution: [{preference: {matchExpressions: [{key: disk, operator: In, values: [submit]}]}, weight: 10}]
              podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {role: submit}}, topologyKey: zone}]}
            containers:
              - args:
                  - bash
                  - /opt/flink/conf/submit-job.sh
                  - --jobmanager
                  - wc-jobmanager:8082
                  - -D$internal.pipeline.job-id=b63fc365f6f1eafbc669e92f2dfe91f3
                  - --class
                  - example.Main
                  - -C
                  - file:///opt/extra.jar
                  - --allowNonRestoredState
                  - --parallelism
                  - "3"
                  - --detached
                  - /opt/flink/usrlib/job.jar
                  - --region
                  - $(REGION)
                  - a b
                env: &a30
                  - {name: HADOOP_CONF_DIR, value: /etc/hadoop}
                  - {name: GOOGLE_APPLICATION_CREDENTIALS, value: /etc/gcp/key.json}
                  - {name: FLINK_JM_ADDR, value: wc-jobmanager:8082}
                  - {name: REGION, value: north}
                  - {name: TOKEN, valueFrom: {secretKeyRef: {key: key, name: vault}}}
                  - {name: SPILLWAY_CONF_COPY, value: /dev/shm/spillway-conf-main}
                  - {name: BASH_ENV, value: /opt/flink/conf/expand-config.sh}
                envFrom: [{configMapRef: {name: shared}}]
                image: example/job:7
                imagePullPolicy: IfNotPresent
                name: main
                resources: {limits: {cpu: "4.0", memory: 1Gi}, requests: {cpu: 0.5, memory: 1Gi}}
                terminationMessagePolicy: FallbackToLogsOnError
                volumeMounts: &a19
                  - {mountPath: /scratch, name: submit-scratch, readOnly: false}
                  - {mountPath: /opt/flink/conf, name: flink-config-volume, readOnly: true}
                  - {mountPath: /etc/hadoop, name: hadoop-config-volume, readOnly: true}
                  - {mountPath: /etc/gcp/, name: gcp-service-account-volume, readOnly: true}
            hostAliases: [{hostnames: [submit], ip: 192.0.2.7}]
            imagePullSecrets: [{name: pull}]
            initContainers:
              - &a31
                env:
                  - {name: HADOOP_CONF_DIR, value: /etc/hadoop}
                  - {name: GOOGLE_APPLICATION_CREDENTIALS, value: /etc/gcp/key.json}
                  - {name: FLINK_JM_ADDR, value: wc-jobmanager:8082}
                  - {name: REGION, value: north}
                  - {name: TOKEN, valueFrom: {secretKeyRef: {key: key, name: vault}}}
                  - {name: OWN, value: submit-init}
                image: example/submit-init:1
                name: submit-init
                volumeMounts: *a19
            nodeSelector: {pool: submit}
            priorityClassName: high
            restartPolicy: Never
            schedulerName: volcano
            securityContext: {runAsUser: 9999, supplementalGroups: [6]}
            serviceAccountName: flink
            tolerations: [{effect: NoSchedule, key: submit, operator: Exists}]
            volumes:
              - {name: submit-scratch}
              - {emptyDir: {sizeLimit: 1024Mi}, name: submit-cache}
              - *a17
              - {configMap: {name: hadoop}, name: hadoop-config-volume}
              - {name: gcp-service-account-volume, secret: {secretName: gcp}}
    - *a20
    - *a21
    - *a22
  findings: ["ignored spec.job.noLoggingToStdout: Flink 1.10 and later have no such switch; use spec.logConfig"]
full-blocking:
  children:
    - *a23
    - apiVersion: v1
      data: *a24
      kind: ConfigMap
      metadata:
        labels: &a28
          app: flink
          cluster: wc
          flinkoperator.k8s.io/revision-name: wc-b2546b3240
          spillway.dev/launch: f49b1163861daed2c8a7432649ac3c23
          spillway.dev/owner-kind: FlinkCluster
        name: wc-configmap
        namespace: data
    - *a3
    - *a4
    - *a5
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        labels:
          app: flink
          cluster: wc
          component: jobmanager
          flinkoperator.k8s.io/revision-name: wc-b2546b3240
          spillway.dev/launch: f49b1163861daed2c8a7432649ac3c23
          spillway.dev/owner-kind: FlinkCluster
        name: wc-jobmanager
        namespace: data
      spec:
        replicas: 1
        selector: {matchLabels: {app: flink, cluster: wc, component: jobmanager}}
        serviceName: wc-jobmanager
        template:
          metadata:
            annotations: {example.com/note: jm naïve "text" $(HOME), scheduling.k8s.io/group-name: flink-wc}
            labels:
              app: flink
              cluster: wc
              component: jobmanager
              flinkoperator.k8s.io/revision-name: wc-b2546b3240
              spillway.dev/launch: f49b1163861daed2c8a7432649ac3c23
              spillway.dev/owner-kind: FlinkCluster
              team: jm
          spec:
            affinity: *a6
            containers:
              - *a25
              - *a10
              - *a11
              - args: [pod, guard, /opt/flink/conf, "8082"]
                env:
                  - {name: HADOOP_CONF_DIR, value: /etc/hadoop}
                  - {name: GOOGLE_APPLICATION_CREDENTIALS, value: /etc/gcp/key.json}
                  - {name: REGION, value: north}
                  - {name: TOKEN, valueFrom: {secretKeyRef: {key: key, name: vault}}}
                  - {name: NODE_OPTIONS, value: --max-semi-space-size=1 --max-old-space-size=128}
                  - {name: UV_THREADPOOL_SIZE, value: "16"}
                  - name: SPILLWAY_ORDER
                    value: '{"uid":"","isHighlyAvailable":false,"isSubmitted":true,"archive":"s3://state/checkpoints/spillway/data/flinkcluster/wc/ends","savepoints":"s3://state/own-savepoints","store":"s3://state/checkpoints/spillway/data/flinkcluster/wc","launch":1,"jobId":"f49b1163861daed2c8a7432649ac3c23","origin":{"type":"First","path":"s3://state/savepoint-1","request":"9f00fcce8ac3","since":1},"used":[],"isRecovery":false,"leaseMs":60000}'
                  - {name: SPILLWAY_BRIDGE, value: /opt/spillway/bridge}
                  - name: SPILLWAY_JAR_ORDER
                    value: '{"type":"serve","port":26127,"stores":"s3://state/checkpoints/spillway/data/flinkcluster","job":"wc"}'
                envFrom: [{configMapRef: {name: shared}}]
                image: spillway:0.1.0
                imagePullPolicy: IfNotPresent
                lifecycle: {preStop: {exec: {command: [sleep, "30"]}}}
                name: spillway-guard
                ports: [{containerPort: 26127, name: spillway-jars}]
                resources: {limits: {cpu: "1", memory: 256Mi}, requests: {cpu: 10m, memory: 64Mi}}
                securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, readOnlyRootFilesystem: true}
                terminationMessagePolicy: FallbackToLogsOnError
                volumeMounts: *a12
            hostAliases: [{hostnames: [jm], ip: 192.0.2.7}]
            imagePullSecrets: [{name: pull}]
            initContainers: *a13
            nodeSelector: {pool: jm}
            priorityClassName: high
            schedulerName: volcano
            securityContext: {runAsUser: 9999, supplementalGroups: [2]}
            serviceAccountName: flink
            terminationGracePeriodSeconds: 60
            tolerations: [{effect: NoSchedule, key: jm, operator: Exists}]
            volumes:
              - {name: jm-scratch}
              - {emptyDir: {sizeLimit: 1024Mi}, name: jm-cache}
              - &a27
                name: flink-config-volume
                projected: {sources: [*a26, {secret: {items: [{key: config.yaml, path: config.yaml}], name: wc-b2546b3240-1}}]}
              - {configMap: {name: hadoop}, name: hadoop-config-volume}
              - {name: gcp-service-account-volume, secret: {secretName: gcp}}
              - {emptyDir: {}, name: spillway-exchange}
              - {emptyDir: {medium: Memory}, name: spillway-bridge}
        volumeClaimTemplates:
          - metadata: {name: jm-state}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10240Mi}}, storageClassName: fast}
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        labels:
          app: flink
          cluster: wc
          component: taskmanager
          flinkoperator.k8s.io/revision-name: wc-b2546b3240
          spillway.dev/launch: f49b1163861daed2c8a7432649ac3c23
          spillway.dev/owner-kind: FlinkCluster
        name: wc-taskmanager
        namespace: data
      spec:
        podManagementPolicy: Parallel
        replicas: 2
        selector: {matchLabels: {app: flink, cluster: wc, component: taskmanager}}
        serviceName: wc-taskmanager
        template:
          metadata:
            annotations: {example.com/note: tm naïve "text" $(HOME), scheduling.k8s.io/group-name: flink-wc}
            labels:
              app: flink
              cluster: wc
              component: taskmanager
              flinkoperator.k8s.io/revision-name: wc-b2546b3240
              spillway.dev/launch: f49b1163861daed2c8a7432649ac3c23
              spillway.dev/owner-kind: FlinkCluster
              team: tm
          spec:
            affinity: *a14
            containers: *a15
            hostAliases: [{hostnames: [tm], ip: 192.0.2.7}]
            imagePullSecrets: [{name: pull}]
            initContainers: *a16
            nodeSelector: {pool: tm}
            priorityClassName: high
            schedulerName: volcano
            securityContext: {runAsUser: 9999, supplementalGroups: [2]}
            serviceAccountName: flink
            terminationGracePeriodSeconds: 60
            tolerations: [{effect: NoSchedule, key: tm, operator: Exists}]
            volumes:
              - {name: tm-scratch}
              - {emptyDir: {sizeLimit: 1024Mi}, name: tm-cache}
              - *a27
              - {configMap: {name: hadoop}, name: hadoop-config-volume}
              - {name: gcp-service-account-volume, secret: {secretName: gcp}}
        volumeClaimTemplates:
          - metadata: {name: tm-state}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10240Mi}}, storageClassName: fast}
    - apiVersion: batch/v1
      kind: Job
      metadata: {labels: *a28, name: wc-job-submitter, namespace: data}
      spec:
        backoffLimit: 0
        template:
          metadata:
            annotations: {example.com/note: submit naïve "text" $(HOME), scheduling.k8s.io/group-name: flink-wc}
            labels:
              app: flink
              cluster: wc
              flinkoperator.k8s.io/revision-name: wc-b2546b3240
              spillway.dev/launch: f49b1163861daed2c8a7432649ac3c23
              spillway.dev/owner-kind: FlinkCluster
              team: submit
          spec:
            affinity: *a29
            containers:
              - args:
                  - bash
                  - /opt/flink/conf/submit-job.sh
                  - --jobmanager
                  - wc-jobmanager:8082
                  - -D$internal.pipeline.job-id=f49b1163861daed2c8a7432649ac3c23
                  - --class
                  - example.Main
                  - -C
                  - file:///opt/extra.jar
                  - --allowNonRestoredState
                  - --parallelism
                  - "3"
                  - /opt/spillway/jar/job.jar
                  - --region
                  - $(REGION)
                  - a b
                env: *a30
                envFrom: [{configMapRef: {name: shared}}]
                image: example/job:7
                imagePullPolicy: IfNotPresent
                name: main
                resources: {limits: {cpu: "4.0", memory: 1Gi}, requests: {cpu: 0.5, memory: 1Gi}}
                terminationMessagePolicy: FallbackToLogsOnError
                volumeMounts: &a32
                  - {mountPath: /scratch, name: submit-scratch, readOnly: false}
                  - {mountPath: /opt/spillway/jar, name: spillway-jar}
                  - {mountPath: /opt/flink/conf, name: flink-config-volume, readOnly: true}
                  - {mountPath: /etc/hadoop, name: hadoop-config-volume, readOnly: true}
                  - {mountPath: /etc/gcp/, name: gcp-service-account-volume, readOnly: true}
            hostAliases: [{hostnames: [submit], ip: 192.0.2.7}]
            imagePullSecrets: [{name: pull}]
            initContainers:
              - *a31
              - args: &a36
                  - pod
                  - fetch
                  - /opt/spillway/jar/job.jar
                  - '{"allowedHosts":[],"plainHttpRegistries":[],"maxBytes":1073741824,"timeoutMs":600000}'
                  - /opt/spillway/pull-secret
                env:
                  - {name: HADOOP_CONF_DIR, value: /etc/hadoop}
                  - {name: GOOGLE_APPLICATION_CREDENTIALS, value: /etc/gcp/key.json}
                  - {name: REGION, value: north}
                  - {name: TOKEN, valueFrom: {secretKeyRef: {key: key, name: vault}}}
                  - {name: SPILLWAY_JAR, value: https://example.com/job.jar}
                  - {name: SPILLWAY_JAR_DIGEST, valueFrom: {configMapKeyRef: {key: jar-digest, name: wc-launch-permit, optional: true}}}
                  - {name: SPILLWAY_JAR_ORDER, value: '{"type":"remote","port":26127,"job":"wc"}'}
                  - {name: SPILLWAY_CONF_COPY, value: /dev/shm/spillway-conf-spillway-fetch}
                  - {name: BASH_ENV, value: /opt/flink/conf/expand-config.sh}
                envFrom: [{configMapRef: {name: shared}}]
                image: spillway:0.1.0
                imagePullPolicy: IfNotPresent
                name: spillway-fetch
                resources: {limits: {cpu: "1", memory: 256Mi}, requests: {cpu: 10m, memory: 64Mi}}
                securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, readOnlyRootFilesystem: true}
                terminationMessagePolicy: FallbackToLogsOnError
                volumeMounts: *a32
            nodeSelector: {pool: submit}
            priorityClassName: high
            restartPolicy: Never
            schedulerName: volcano
            securityContext: {runAsUser: 9999, supplementalGroups: [6]}
            serviceAccountName: flink
            tolerations: [{effect: NoSchedule, key: submit, operator: Exists}]
            volumes:
              - {name: submit-scratch}
              - {emptyDir: {sizeLimit: 1024Mi}, name: submit-cache}
              - *a27
              - {configMap: {name: hadoop}, name: hadoop-config-volume}
              - {name: gcp-service-account-volume, secret: {secretName: gcp}}
              - {emptyDir: {}, name: spillway-jar}
    - *a20
    - *a21
    - *a22
  findings: ["ignored spec.job.noLoggingToStdout: Flink 1.10 and later have no such switch; use spec.logConfig"]
full-application:
  children:
    - *a33
    - apiVersion: v1
      data:
        config.yaml: |
          blob.server.port: 7124
          cluster.registration.error-delay: 1000
          env.java.default-opts.all: "--add-exports=java.base/sun.net.util=ALL-UNNAMED --add-exports=java.rmi/sun.rmi.registry=ALL-UNNAMED --add-exports=java.security.jgss/sun.security.krb5=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.api=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.file=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.parser=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.tree=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.util=ALL-UNNAMED --add-opens=java.base/sun.nio.ch=ALL-UNNAMED --add-opens=java.base/java.io=ALL-UNNAMED --add-opens=java.base/java.lang=ALL-UNNAMED --add-opens=java.base/java.lang.reflect=ALL-UNNAMED --add-opens=java.base/java.net=ALL-UNNAMED --add-opens=java.base/java.nio=ALL-UNNAMED --add-opens=java.base/java.text=ALL-UNNAMED --add-opens=java.base/java.time=ALL-UNNAMED --add-opens=java.base/java.util=ALL-UNNAMED --add-opens=java.base/java.util.concurrent=ALL-UNNAMED --add-opens=java.base/java.util.concurrent.atomic=ALL-UNNAMED --add-opens=java.base/java.util.concurrent.locks=ALL-UNNAMED"
          execution.checkpointing.create-subdir: true
          execution.checkpointing.externalized-checkpoint-retention: RETAIN_ON_CANCELLATION
          execution.checkpointing.interval: 10s
          execution.shutdown-on-application-finish: false
          execution.state-recovery.claim-mode: NO_CLAIM
          execution.submit-failed-job-on-application-error: true
          jobmanager.archive.fs.dir: s3://state/checkpoints/spillway/data/flinkcluster/wc/ends
          jobmanager.memory.process.size: 1536m
          jobmanager.rpc.address: wc-jobmanager
          jobmanager.rpc.port: 7123
          metrics.internal.query-service.port: 6126
          query.server.port: 7125
          rest.port: 8082
          s3.endpoint: http://s3:9000
          state.backend.type: rocksdb
          state.checkpoints.dir: s3://state/checkpoints
          state.savepoints.dir: s3://state/savepoints
          taskmanager.data.port: 7121
          taskmanager.memory.process.size: 2304m
          taskmanager.numberOfTaskSlots: 2
          taskmanager.rpc.port: 7122
        expand-config.sh: |
          # Sourced through BASH_ENV. It points FLINK_CONF_DIR at a copy with the properties that variables give.
          spillway_expand() (
            set +efux
            shopt -s nullglob
            umask 022
            declare -A spillway_env=()
            while IFS= read -rd '' spillway_pair; do spillway_env[${spillway_pair%%=*}]=${spillway_pair#*=}; done < <(env -0)
            # Some of the names below may be the user's variables too.
            unset properties in_file
            declare -A properties=() in_file=()
            ours=$1 copy=$2 source=${FLINK_CONF_DIR:-${FLINK_HOME:-/opt/flink}/conf}
            braced='[$]?[$][{][A-Za-z_][A-Za-z0-9_]*[}]' any='[$]([{][A-Za-z_][A-Za-z0-9_]*[}]|[A-Za-z_][A-Za-z0-9_]*)'
            valid_key='^[A-Za-z0-9_./+=-]+$' shell_keys='^(env[.]java[.](default-)?opts|kubernetes[.]container-start-command-template)'
            operator_keys='^((kubernetes|spillway|containerized[.](master|taskmanager)[.]env)[.].*|execution[.]checkpointing[.](dir|savepoint-dir|storage|create-subdir|externalized-checkpoint-retention)|execution[.](savepoint|state-recovery)[.]path|execution[.](savepoint-restore-mode|state-recovery[.]claim-mode|target|shutdown-on-.*|submit-failed-.*)|state[.](checkpoints[.](dir|create-subdir)|savepoints[.]dir|checkpoint-storage)|state[.]backend([.](type|fs[.]checkpointdir))?|state[.](backend[.])?changelog[.]enabled|savepoints[.]state[.]backend[.]fs[.]dir|(job|task)manager[.](memory|heap|rpc|archive)[.].*|taskmanager[.]numberOfTaskSlots|(rest|taskmanager|metrics[.]internal|blob|query)[.].*port|high-availability([.](type|cluster-id|jobmanager[.]port))?|recovery[.]mode|fs[.]default-scheme|s3[.]entropy[.]key|security[.]ssl([.]rest)?[.]enabled|job-result-store[.]delete-on-commit|rest[.]cache[.]checkpoint-statistics[.]timeout|web[.]refresh-interval|parallelism[.]default|pipeline[.](jars|classpaths))$'

            trim() { value=${1#"${1%%[![:space:]]*}"} && value=${value%"${value##*[![:space:]]}"}; }
            # Takes a key, its value and the pattern of a reference. What a variable holds is never looked into.
            add() {
              local rest=$2 filled= reference name text
              while [[ ! $1 =~ $shell_keys && $rest =~ $3 ]]; do
                reference=${BASH_REMATCH[0]} && name=${reference//[^A-Za-z0-9_]/} && text=${spillway_env[$name]}
                [[ $text != *$'\n' ]] || { text=${text%$'\n'} && text=${text%$'\r'}; }
                [[ $3 != "$braced" || -n ${spillway_env[$name]+set} ]] || text=$reference
                [[ $reference != '$$'* ]] || text=${reference:1}
                filled+=${rest%%"$reference"*}$text && rest=${rest#*"$reference"}
              done
              properties[$1]=$filled$rest
            }
            quote() {
              local slash='\'
              value=${1//"$slash"/"$slash$slash"} && value=${value//'"'/"$slash"'"'}
              value=${value//$'\n'/"$slash"n} && value=\"${value//$'\r'/"$slash"r}\"
            }
            ignore() { echo "Spillway ignores $1; set it in spec.flinkProperties" >&2; }
            # Another process of the container may be reading the file.
            replace() { cat >"$copy/.$$" && mv -f "$copy/.$$" "$copy/$1"; }

            for file in "$ours"/{,additions/}{flink-conf.yaml,config.yaml}; do
              [[ ! -e $file ]] || while IFS=: read -r key _; do in_file[.${key//'"'/}]=1; done <"$file"
            done
            while IFS= read -r line; do
              line=${line#$'\xef\xbb\xbf'} && line=${line%%[[:space:]]#*} && trim "${line%%:*}" && key=$value && trim "${line#*:}"
              [[ $line == *:* && $key =~ $valid_key ]] || continue
              if [[ $key =~ $operator_keys || -n ${in_file[.$key]} ]]; then ignore "$key in FLINK_PROPERTIES"; else add "$key" "$value" "$any"; fi
            done < <(printf '%s\n' "${spillway_env[FLINK_PROPERTIES]}")
            [[ -z $TASK_MANAGER_NUMBER_OF_TASK_SLOTS ]] || ignore TASK_MANAGER_NUMBER_OF_TASK_SLOTS
            for variable in "${!SPILLWAY_PROPERTY_@}"; do
              line=${spillway_env[$variable]} && key=${line%%: *}
              [[ -n ${in_file[.$key]} ]] || add "$key" "${line#*: }" "$braced"
            done
            ((${#properties[@]} > 0)) || { printf %s "$FLINK_CONF_DIR"; exit; }

            flat= yaml=
            for key in "${!properties[@]}"; do
              [[ -n ${properties[$key]} ]] || continue
              if [[ -e $source/flink-conf.yaml && ${properties[$key]} == *[$'#\r\n']* ]]; then
                echo "The value of $key holds # or a line break, which flink-conf.yaml cannot; change it, or use Flink 1.19 or later and set spec.flinkVersion" >&2
                exit 1
              fi
              quote "${properties[$key]}"
              flat+="$key: ${properties[$key]}"$'\n' yaml+="\"$key\": $value"$'\n'
            done
            mkdir -p "$copy" || exit
            for file in "$source"/*; do
              name=${file##*/}
              if [[ $name == flink-conf.yaml ]]; then
                { cat "$file"; printf '\n%s' "$flat"; } | replace "$name"
              elif [[ $name == config.yaml ]]; then
                { cat "$file"; printf '\n%s' "$yaml"; } | replace "$name"
              elif [[ $name == log4j-*.properties ]] && grep -q '^rootLogger' "$file" &&
                ! grep '^rootLogger[.]filter' "$file" | grep -qv '^rootLogger[.]filter[.]secrets[.]'; then
                # Flink logs every property and JVM option as it starts, and any of these may be a secret.
                {
                  cat "$file"
                  printf '\nrootLogger.filter.secrets.%s' type=RegexFilter onMatch=DENY onMismatch=NEUTRAL \
                    'regex=(?s).*configuration property: .*|[ ]{4}.*'
                } | replace "$name"
              else
                [[ -e $copy/$name ]] || ln -sfn "$file" "$copy/$name"
              fi || exit
            done
            printf %s "$copy"
          )
          spillway_conf=$(spillway_expand "${BASH_SOURCE[0]%/*}" "$SPILLWAY_CONF_COPY-$EUID") || exit 1
          [[ -z $spillway_conf ]] || export FLINK_CONF_DIR=$spillway_conf
          # The entrypoint would start a JVM for these, only to find the file read-only.
          unset spillway_expand spillway_conf BASH_ENV FLINK_PROPERTIES TASK_MANAGER_NUMBER_OF_TASK_SLOTS
          if [[ -n ${SPILLWAY_BASH_ENV-} ]]; then
            export BASH_ENV=$SPILLWAY_BASH_ENV
            [[ ! -e $BASH_ENV ]] || source "$BASH_ENV"
          fi
        extra.properties: |
          a=b
        guarded-start.sh: |
          #!/usr/bin/env bash
          # A JobManager must not start while an earlier one may still complete checkpoints, nor run main() from the
          # same state twice. So each start first asks the guard, in the container beside it.
          entry=${SPILLWAY_ENTRY_PATH:-/docker-entrypoint.sh}
          bin=${FLINK_HOME:-/opt/flink}/bin
          [[ $1 == standalone-job || $1 == jobmanager || $3 == *kubernetes-application* || $3 == *kubernetes-session* ]] ||
            exec "$entry" "$@"

          trap 'exit 143' TERM
          token=$(date +%s%N)
          rm -f /opt/spillway/exchange/{ask,answer,deadline,alive}-*
          # Flink inherits this pipe, by which the guard knows that both still live.
          mkfifo /opt/spillway/exchange/alive-$token && exec {alive}<>/opt/spillway/exchange/alive-$token
          : >/opt/spillway/exchange/ask-$token
          echo 'Waiting for the guard to choose the state to start from'
          until [[ -e /opt/spillway/exchange/answer-$token ]]; do sleep 0.1; done
          for field in verdict detail state facts; do IFS= read -rd '' $field; done </opt/spillway/exchange/answer-$token
          if [[ $verdict != cleared ]]; then
            printf '%s\n' "$detail" | tee /dev/termination-log
            exit 78
          fi

          flags=(-Dspillway.run="$facts")
          [[ -z $detail ]] || flags=(-D{execution.checkpointing,state.checkpoints}.dir="$detail" "${flags[@]}")
          case $1 in
            standalone-job)
              [[ -z $state ]] || flags+=(--fromSavepoint "$state")
              set -- "$bin/standalone-job.sh" start-foreground "${flags[@]}" "${@:2}"
              ;;
            jobmanager)
              # In the first releases of Flink 1.15 this script takes no -D, so the flag is added as it hands over.
              export SPILLWAY_FLAG=${flags[-1]}
              set -- bash -c 'exec() { builtin exec "$@" "$SPILLWAY_FLAG"; }; . "$0"' "$bin/jobmanager.sh" start-foreground "${@:2}"
              ;;
            *)
              [[ -z $state ]] || flags+=(-Dexecution.{state-recovery,savepoint}.path="$state")
              set -- "$entry" "$1" "$2" "$3"' "$@"' flink "${flags[@]}"
              ;;
          esac
          [[ -e /opt/spillway/exchange/deadline-$token ]] || exec "$@"

          # Flink lives only as long as its lease. The loop starts no process, and so goes on when memory or process
          # ids have run out: it sleeps by reading from a pipe that nobody writes to.
          is_leased() {
            read -r deadline </opt/spillway/exchange/deadline-$token && read -r now _ </proc/uptime &&
              ((10#${now/./} < deadline))
          }
          exec {idle}<> <(:)
          is_ending= code=137
          trap 'is_ending=1' TERM
          if is_leased; then
            # In a process group of its own, since an image's entrypoint may leave shells between this one and Java.
            set -m
            "$@" &
            flink=$!
            set +m
            while [[ -z $is_ending ]] && kill -0 $flink 2>/dev/null && is_leased; do read -rt 0.1 -u $idle; done
            kill -KILL -- -$flink 2>/dev/null
            trap '' TERM
            wait $flink
            code=$?
          fi
          : >/opt/spillway/exchange/exited
          is_leased || echo 'The lease on the checkpoint store ran out, so Flink was stopped' | tee /dev/termination-log
          exit $code
        log4j-cli.properties: |
          rootLogger.level = INFO
          rootLogger.appenderRef.console.ref = console
          appender.console.name = console
          appender.console.type = Console
          appender.console.layout.type = PatternLayout
          appender.console.layout.pattern = %d{ISO8601} %-5p %c - %m%n
        log4j-console.properties: |
          rootLogger.level=WARN
        logback-console.xml: |
          <configuration>
            <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
              <encoder><pattern>%d{ISO8601} %-5p %c - %m%n</pattern></encoder>
            </appender>
            <root level="INFO"><appender-ref ref="console"/></root>
          </configuration>
      kind: ConfigMap
      metadata:
        labels: &a34
          app: flink
          cluster: wc
          flinkoperator.k8s.io/revision-name: wc-f8e1d1ede0
          spillway.dev/launch: 4ba7e6e01dd8f6179f059009b960afe8
          spillway.dev/owner-kind: FlinkCluster
        name: wc-configmap
        namespace: data
    - apiVersion: v1
      data: {4ba7e6e01dd8f6179f059009b960afe8: granted}
      kind: ConfigMap
      metadata: {labels: *a34, name: wc-launch-permit, namespace: data}
    - *a3
    - *a4
    - *a5
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        labels:
          app: flink
          cluster: wc
          component: jobmanager
          flinkoperator.k8s.io/revision-name: wc-f8e1d1ede0
          spillway.dev/launch: 4ba7e6e01dd8f6179f059009b960afe8
          spillway.dev/owner-kind: FlinkCluster
        name: wc-jobmanager
        namespace: data
      spec:
        replicas: 1
        selector: {matchLabels: {app: flink, cluster: wc, component: jobmanager}}
        serviceName: wc-jobmanager
        template:
          metadata:
            annotations: {example.com/note: jm naïve "text" $(HOME), scheduling.k8s.io/group-name: flink-wc}
            labels:
              app: flink
              cluster: wc
              component: jobmanager
              flinkoperator.k8s.io/job-id: 4ba7e6e01dd8f6179f059009b960afe8
              flinkoperator.k8s.io/revision-name: wc-f8e1d1ede0
              spillway.dev/launch: 4ba7e6e01dd8f6179f059009b960afe8
              spillway.dev/owner-kind: FlinkCluster
              team: jm
          spec:
            affinity: *a6
            containers:
              - args:
                  - bash
                  - /opt/flink/conf/guarded-start.sh
                  - standalone-job
                  - -Dparallelism.default=3
                  - -Dpipeline.classpaths=file:///opt/extra.jar
                  - --jars
                  - local:///opt/spillway/jar/job.jar
                  - --job-id
                  - 4ba7e6e01dd8f6179f059009b960afe8
                  - --job-classname
                  - example.Main
                  - --allowNonRestoredState
                  - --
                  - --region
                  - $(REGION)
                  - a b
                env:
                  - {name: HADOOP_CONF_DIR, value: /etc/hadoop}
                  - {name: GOOGLE_APPLICATION_CREDENTIALS, value: /etc/gcp/key.json}
                  - {name: JOB_MANAGER_CPU_LIMIT, valueFrom: {resourceFieldRef: {containerName: jobmanager, divisor: 1m, resource: limits.cpu}}}
                  - name: JOB_MANAGER_MEMORY_LIMIT
                    valueFrom: {resourceFieldRef: {containerName: jobmanager, divisor: 1Mi, resource: limits.memory}}
                  - {name: REGION, value: north}
                  - {name: TOKEN, valueFrom: {secretKeyRef: {key: key, name: vault}}}
                  - {name: SPILLWAY_LAUNCH_PERMIT, valueFrom: {configMapKeyRef: {key: 4ba7e6e01dd8f6179f059009b960afe8, name: wc-launch-permit}}}
                  - {name: SPILLWAY_CONF_COPY, value: /dev/shm/spillway-conf-jobmanager}
                  - {name: BASH_ENV, value: /opt/flink/conf/expand-config.sh}
                envFrom: [{configMapRef: {name: shared}}]
                image: example/job:7
                imagePullPolicy: IfNotPresent
                lifecycle: {preStop: {exec: {command: [sleep, "30"]}}}
                livenessProbe: {failureThreshold: 5, initialDelaySeconds: 5, periodSeconds: 30, tcpSocket: {port: 7123}, timeoutSeconds: 10}
                name: jobmanager
                ports: *a8
                readinessProbe: {exec: {command: [jm]}, failureThreshold: 60, initialDelaySeconds: 5, periodSeconds: 5, timeoutSeconds: 10}
                resources: {limits: {cpu: "4.0", memory: 2Gi}, requests: {cpu: 0.5, memory: 2Gi}}
                startupProbe: {failureThreshold: 1200, periodSeconds: 2, tcpSocket: {port: 7123}, timeoutSeconds: 10}
                terminationMessagePolicy: FallbackToLogsOnError
                volumeMounts:
                  - {mountPath: /scratch, name: jm-scratch, readOnly: false}
                  - {mountPath: /opt/spillway/jar, name: spillway-jar}
                  - {mountPath: /opt/spillway/exchange, name: spillway-exchange}
                  - {mountPath: /opt/flink/conf, name: flink-config-volume, readOnly: true}
                  - {mountPath: /etc/hadoop, name: hadoop-config-volume, readOnly: true}
                  - {mountPath: /etc/gcp/, name: gcp-service-account-volume, readOnly: true}
              - *a10
              - *a11
              - args: [pod, guard, /opt/flink/conf, "8082"]
                env:
                  - {name: HADOOP_CONF_DIR, value: /etc/hadoop}
                  - {name: GOOGLE_APPLICATION_CREDENTIALS, value: /etc/gcp/key.json}
                  - {name: REGION, value: north}
                  - {name: TOKEN, valueFrom: {secretKeyRef: {key: key, name: vault}}}
                  - {name: NODE_OPTIONS, value: --max-semi-space-size=1 --max-old-space-size=128}
                  - {name: UV_THREADPOOL_SIZE, value: "16"}
                  - name: SPILLWAY_ORDER
                    value: '{"uid":"","isHighlyAvailable":false,"archive":"s3://state/checkpoints/spillway/data/flinkcluster/wc/ends","savepoints":"s3://state/own-savepoints","store":"s3://state/checkpoints/spillway/data/flinkcluster/wc","launch":1,"jobId":"4ba7e6e01dd8f6179f059009b960afe8","origin":{"type":"First","path":"s3://state/savepoint-1","request":"9f00fcce8ac3","since":1},"used":[],"isRecovery":false,"leaseMs":60000}'
                  - {name: SPILLWAY_BRIDGE, value: /opt/spillway/bridge}
                  - {name: SPILLWAY_JAR, value: oci://registry.example.com/job:1}
                  - name: SPILLWAY_JAR_ORDER
                    value: '{"type":"own","store":"s3://state/checkpoints/spillway/data/flinkcluster/wc","file":"/opt/spillway/jar/job.jar","pullSecret":"/opt/spillway/pull-secret","policy":{"allowedHosts":[],"plainHttpRegistries":[],"maxBytes":1073741824,"timeoutMs":600000}}'
                envFrom: [{configMapRef: {name: shared}}]
                image: spillway:0.1.0
                imagePullPolicy: IfNotPresent
                lifecycle: {preStop: {exec: {command: [sleep, "30"]}}}
                name: spillway-guard
                resources: {limits: {cpu: "1", memory: 256Mi}, requests: {cpu: 10m, memory: 64Mi}}
                securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, readOnlyRootFilesystem: true}
                terminationMessagePolicy: FallbackToLogsOnError
                volumeMounts:
                  - {mountPath: /scratch, name: jm-scratch, readOnly: false}
                  - {mountPath: /opt/spillway/bridge, name: spillway-bridge}
                  - {mountPath: /opt/spillway/exchange, name: spillway-exchange}
                  - {mountPath: /opt/spillway/jar, name: spillway-jar}
                  - {mountPath: /opt/spillway/pull-secret, name: spillway-pull-secret, readOnly: true}
                  - {mountPath: /opt/flink/conf, name: flink-config-volume, readOnly: true}
                  - {mountPath: /etc/hadoop, name: hadoop-config-volume, readOnly: true}
                  - {mountPath: /etc/gcp/, name: gcp-service-account-volume, readOnly: true}
            hostAliases: [{hostnames: [jm], ip: 192.0.2.7}]
            imagePullSecrets: [{name: pull}]
            initContainers:
              - *a35
              - args: *a36
                env:
                  - {name: HADOOP_CONF_DIR, value: /etc/hadoop}
                  - {name: GOOGLE_APPLICATION_CREDENTIALS, value: /etc/gcp/key.json}
                  - {name: REGION, value: north}
                  - {name: TOKEN, valueFrom: {secretKeyRef: {key: key, name: vault}}}
                  - {name: SPILLWAY_JAR, value: oci://registry.example.com/job:1}
                  - {name: SPILLWAY_JAR_DIGEST, valueFrom: {configMapKeyRef: {key: jar-digest, name: wc-launch-permit, optional: true}}}
                  - {name: SPILLWAY_JAR_ORDER, value: '{"type":"defer"}'}
                  - {name: SPILLWAY_CONF_COPY, value: /dev/shm/spillway-conf-spillway-fetch}
                  - {name: BASH_ENV, value: /opt/flink/conf/expand-config.sh}
                envFrom: [{configMapRef: {name: shared}}]
                image: spillway:0.1.0
                imagePullPolicy: IfNotPresent
                name: spillway-fetch
                resources: {limits: {cpu: "1", memory: 256Mi}, requests: {cpu: 10m, memory: 64Mi}}
                securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, readOnlyRootFilesystem: true}
                terminationMessagePolicy: FallbackToLogsOnError
                volumeMounts:
                  - {mountPath: /scratch, name: jm-scratch, readOnly: false}
                  - {mountPath: /opt/spillway/jar, name: spillway-jar}
                  - {mountPath: /opt/spillway/pull-secret, name: spillway-pull-secret, readOnly: true}
                  - {mountPath: /opt/flink/conf, name: flink-config-volume, readOnly: true}
                  - {mountPath: /etc/hadoop, name: hadoop-config-volume, readOnly: true}
                  - {mountPath: /etc/gcp/, name: gcp-service-account-volume, readOnly: true}
            nodeSelector: {pool: jm}
            priorityClassName: high
            schedulerName: volcano
            securityContext: {runAsUser: 9999, supplementalGroups: [2]}
            serviceAccountName: flink
            terminationGracePeriodSeconds: 60
            tolerations: [{effect: NoSchedule, key: jm, operator: Exists}]
            volumes:
              - {name: jm-scratch}
              - {emptyDir: {sizeLimit: 1024Mi}, name: jm-cache}
              - &a38
                name: flink-config-volume
                projected: {sources: [*a37, {secret: {items: [{key: config.yaml, path: config.yaml}], name: wc-f8e1d1ede0-1}}]}
              - {configMap: {name: hadoop}, name: hadoop-config-volume}
              - {name: gcp-service-account-volume, secret: {secretName: gcp}}
              - {emptyDir: {}, name: spillway-jar}
              - {name: spillway-pull-secret, secret: {optional: true, secretName: login}}
              - {emptyDir: {}, name: spillway-exchange}
              - {emptyDir: {medium: Memory}, name: spillway-bridge}
        volumeClaimTemplates:
          - metadata: {name: jm-state}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10240Mi}}, storageClassName: fast}
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        labels:
          app: flink
          cluster: wc
          component: taskmanager
          flinkoperator.k8s.io/revision-name: wc-f8e1d1ede0
          spillway.dev/launch: 4ba7e6e01dd8f6179f059009b960afe8
          spillway.dev/owner-kind: FlinkCluster
        name: wc-taskmanager
        namespace: data
      spec:
        podManagementPolicy: Parallel
        replicas: 2
        selector: {matchLabels: {app: flink, cluster: wc, component: taskmanager}}
        serviceName: wc-taskmanager
        template:
          metadata:
            annotations: {example.com/note: tm naïve "text" $(HOME), scheduling.k8s.io/group-name: flink-wc}
            labels:
              app: flink
              cluster: wc
              component: taskmanager
              flinkoperator.k8s.io/revision-name: wc-f8e1d1ede0
              spillway.dev/launch: 4ba7e6e01dd8f6179f059009b960afe8
              spillway.dev/owner-kind: FlinkCluster
              team: tm
          spec:
            affinity: *a14
            containers: *a15
            hostAliases: [{hostnames: [tm], ip: 192.0.2.7}]
            imagePullSecrets: [{name: pull}]
            initContainers: *a16
            nodeSelector: {pool: tm}
            priorityClassName: high
            schedulerName: volcano
            securityContext: {runAsUser: 9999, supplementalGroups: [2]}
            serviceAccountName: flink
            terminationGracePeriodSeconds: 60
            tolerations: [{effect: NoSchedule, key: tm, operator: Exists}]
            volumes:
              - {name: tm-scratch}
              - {emptyDir: {sizeLimit: 1024Mi}, name: tm-cache}
              - *a38
              - {configMap: {name: hadoop}, name: hadoop-config-volume}
              - {name: gcp-service-account-volume, secret: {secretName: gcp}}
        volumeClaimTemplates:
          - metadata: {name: tm-state}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10240Mi}}, storageClassName: fast}
    - *a20
    - *a21
    - *a22
  findings:
    - "ignored spec.job.resources: Application mode has no submitter pod; use spec.jobManager.resources"
    - "ignored spec.job.volumes: Application mode has no submitter pod; use spec.jobManager.volumes"
    - "ignored spec.job.volumeMounts: Application mode has no submitter pod; use spec.jobManager.volumeMounts"
    - "ignored spec.job.initContainers: Application mode has no submitter pod; use spec.jobManager.initContainers"
    - "ignored spec.job.podAnnotations: Application mode has no submitter pod; use spec.jobManager.podAnnotations"
    - "ignored spec.job.podLabels: Application mode has no submitter pod; use spec.jobManager.podLabels"
    - "ignored spec.job.securityContext: Application mode has no submitter pod; use spec.jobManager.securityContext"
    - "ignored spec.job.nodeSelector: Application mode has no submitter pod; use spec.jobManager.nodeSelector"
    - "ignored spec.job.tolerations: Application mode has no submitter pod; use spec.jobManager.tolerations"
    - "ignored spec.job.affinity: Application mode has no submitter pod; use spec.jobManager.affinity"
    - "ignored spec.job.hostAliases: Application mode has no submitter pod; use spec.jobManager.hostAliases"
    - "ignored spec.job.noLoggingToStdout: Flink 1.10 and later have no such switch; use spec.logConfig"
full-native-session:
  children:
    - *a23
    - apiVersion: v1
      data:
        config.yaml: |
          blob.server.port: 7124
          cluster.registration.error-delay: 1000
          env.java.default-opts.all: "--add-exports=java.base/sun.net.util=ALL-UNNAMED --add-exports=java.rmi/sun.rmi.registry=ALL-UNNAMED --add-exports=java.security.jgss/sun.security.krb5=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.api=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.file=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.parser=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.tree=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.util=ALL-UNNAMED --add-opens=java.base/sun.nio.ch=ALL-UNNAMED --add-opens=java.base/java.io=ALL-UNNAMED --add-opens=java.base/java.lang=ALL-UNNAMED --add-opens=java.base/java.lang.reflect=ALL-UNNAMED --add-opens=java.base/java.net=ALL-UNNAMED --add-opens=java.base/java.nio=ALL-UNNAMED --add-opens=java.base/java.text=ALL-UNNAMED --add-opens=java.base/java.time=ALL-UNNAMED --add-opens=java.base/java.util=ALL-UNNAMED --add-opens=java.base/java.util.concurrent=ALL-UNNAMED --add-opens=java.base/java.util.concurrent.atomic=ALL-UNNAMED --add-opens=java.base/java.util.concurrent.locks=ALL-UNNAMED"
          execution.checkpointing.interval: 10s
          jobmanager.archive.fs.dir: s3://state/checkpoints/spillway/data/flinkcluster/wc/ends
          jobmanager.memory.process.size: 1536m
          jobmanager.rpc.port: 7123
          kubernetes.cluster-id: wc
          kubernetes.container.image.pull-policy: IfNotPresent
          kubernetes.container.image.pull-secrets: pull
          kubernetes.container.image.ref: example/job:7
          kubernetes.decorator.hadoop-conf-mount.enabled: false
          kubernetes.entry.path: /opt/spillway/conf/guarded-start.sh
          kubernetes.flink.conf.dir: /opt/conf
          kubernetes.flink.log.dir: /opt/logs
          kubernetes.jobmanager.cpu.amount: 1
          kubernetes.jobmanager.cpu.limit-factor: 4
          kubernetes.jobmanager.labels: "cluster:wc,flinkoperator.k8s.io/revision-name:wc-0bbcba62b0,spillway.dev/launch:a9ecb7424dbfa97ea4782462420fa1fb,spillway.dev/owner-kind:FlinkCluster"
          kubernetes.jobmanager.service-account: native
          kubernetes.namespace: data
          kubernetes.pod-template-file.jobmanager: /opt/flink/conf/jobmanager-pod-template.yaml
          kubernetes.pod-template-file.taskmanager: /opt/flink/conf/taskmanager-pod-template.yaml
          kubernetes.rest-service.exposed.type: NodePort
          kubernetes.taskmanager.cpu.amount: 2
          kubernetes.taskmanager.cpu.limit-factor: 2
          kubernetes.taskmanager.labels: "cluster:wc,flinkoperator.k8s.io/revision-name:wc-0bbcba62b0,spillway.dev/launch:a9ecb7424dbfa97ea4782462420fa1fb,spillway.dev/owner-kind:FlinkCluster"
          kubernetes.taskmanager.service-account: flink
          metrics.internal.query-service.port: 6126
          query.server.port: 7125
          rest.port: 8082
          s3.endpoint: http://s3:9000
          state.backend.type: rocksdb
          state.checkpoints.dir: s3://state/checkpoints
          state.savepoints.dir: s3://state/savepoints
          taskmanager.data.port: 7121
          taskmanager.memory.process.size: 2304m
          taskmanager.numberOfTaskSlots: 2
          taskmanager.rpc.port: 7122
        expand-config.sh: |
          # Sourced through BASH_ENV. It points FLINK_CONF_DIR at a copy with the properties that variables give.
          spillway_expand() (
            set +efux
            shopt -s nullglob
            umask 022
            declare -A spillway_env=()
            while IFS= read -rd '' spillway_pair; do spillway_env[${spillway_pair%%=*}]=${spillway_pair#*=}; done < <(env -0)
            # Some of the names below may be the user's variables too.
            unset properties in_file
            declare -A properties=() in_file=()
            ours=$1 copy=$2 source=${FLINK_CONF_DIR:-${FLINK_HOME:-/opt/flink}/conf}
            braced='[$]?[$][{][A-Za-z_][A-Za-z0-9_]*[}]' any='[$]([{][A-Za-z_][A-Za-z0-9_]*[}]|[A-Za-z_][A-Za-z0-9_]*)'
            valid_key='^[A-Za-z0-9_./+=-]+$' shell_keys='^(env[.]java[.](default-)?opts|kubernetes[.]container-start-command-template)'
            operator_keys='^((kubernetes|spillway|containerized[.](master|taskmanager)[.]env)[.].*|execution[.]checkpointing[.](dir|savepoint-dir|storage|create-subdir|externalized-checkpoint-retention)|execution[.](savepoint|state-recovery)[.]path|execution[.](savepoint-restore-mode|state-recovery[.]claim-mode|target|shutdown-on-.*|submit-failed-.*)|state[.](checkpoints[.](dir|create-subdir)|savepoints[.]dir|checkpoint-storage)|state[.]backend([.](type|fs[.]checkpointdir))?|state[.](backend[.])?changelog[.]enabled|savepoints[.]state[.]backend[.]fs[.]dir|(job|task)manager[.](memory|heap|rpc|archive)[.].*|taskmanager[.]numberOfTaskSlots|(rest|taskmanager|metrics[.]internal|blob|query)[.].*port|high-availability([.](type|cluster-id|jobmanager[.]port))?|recovery[.]mode|fs[.]default-scheme|s3[.]entropy[.]key|security[.]ssl([.]rest)?[.]enabled|job-result-store[.]delete-on-commit|rest[.]cache[.]checkpoint-statistics[.]timeout|web[.]refresh-interval|parallelism[.]default|pipeline[.](jars|classpaths))$'

            trim() { value=${1#"${1%%[![:space:]]*}"} && value=${value%"${value##*[![:space:]]}"}; }
            # Takes a key, its value and the pattern of a reference. What a variable holds is never looked into.
            add() {
              local rest=$2 filled= reference name text
              while [[ ! $1 =~ $shell_keys && $rest =~ $3 ]]; do
                reference=${BASH_REMATCH[0]} && name=${reference//[^A-Za-z0-9_]/} && text=${spillway_env[$name]}
                [[ $text != *$'\n' ]] || { text=${text%$'\n'} && text=${text%$'\r'}; }
                [[ $3 != "$braced" || -n ${spillway_env[$name]+set} ]] || text=$reference
                [[ $reference != '$$'* ]] || text=${reference:1}
                filled+=${rest%%"$reference"*}$text && rest=${rest#*"$reference"}
              done
              properties[$1]=$filled$rest
            }
            quote() {
              local slash='\'
              value=${1//"$slash"/"$slash$slash"} && value=${value//'"'/"$slash"'"'}
              value=${value//$'\n'/"$slash"n} && value=\"${value//$'\r'/"$slash"r}\"
            }
            ignore() { echo "Spillway ignores $1; set it in spec.flinkProperties" >&2; }
            # Another process of the container may be reading the file.
            replace() { cat >"$copy/.$$" && mv -f "$copy/.$$" "$copy/$1"; }

            for file in "$ours"/{,additions/}{flink-conf.yaml,config.yaml}; do
              [[ ! -e $file ]] || while IFS=: read -r key _; do in_file[.${key//'"'/}]=1; done <"$file"
            done
            while IFS= read -r line; do
              line=${line#$'\xef\xbb\xbf'} && line=${line%%[[:space:]]#*} && trim "${line%%:*}" && key=$value && trim "${line#*:}"
              [[ $line == *:* && $key =~ $valid_key ]] || continue
              if [[ $key =~ $operator_keys || -n ${in_file[.$key]} ]]; then ignore "$key in FLINK_PROPERTIES"; else add "$key" "$value" "$any"; fi
            done < <(printf '%s\n' "${spillway_env[FLINK_PROPERTIES]}")
            [[ -z $TASK_MANAGER_NUMBER_OF_TASK_SLOTS ]] || ignore TASK_MANAGER_NUMBER_OF_TASK_SLOTS
            for variable in "${!SPILLWAY_PROPERTY_@}"; do
              line=${spillway_env[$variable]} && key=${line%%: *}
              [[ -n ${in_file[.$key]} ]] || add "$key" "${line#*: }" "$braced"
            done
            ((${#properties[@]} > 0)) || { printf %s "$FLINK_CONF_DIR"; exit; }

            flat= yaml=
            for key in "${!properties[@]}"; do
              [[ -n ${properties[$key]} ]] || continue
              if [[ -e $source/flink-conf.yaml && ${properties[$key]} == *[$'#\r\n']* ]]; then
                echo "The value of $key holds # or a line break, which flink-conf.yaml cannot; change it, or use Flink 1.19 or later and set spec.flinkVersion" >&2
                exit 1
              fi
              quote "${properties[$key]}"
              flat+="$key: ${properties[$key]}"$'\n' yaml+="\"$key\": $value"$'\n'
            done
            mkdir -p "$copy" || exit
            for file in "$source"/*; do
              name=${file##*/}
              if [[ $name == flink-conf.yaml ]]; then
                { cat "$file"; printf '\n%s' "$flat"; } | replace "$name"
              elif [[ $name == config.yaml ]]; then
                { cat "$file"; printf '\n%s' "$yaml"; } | replace "$name"
              elif [[ $name == log4j-*.properties ]] && grep -q '^rootLogger' "$file" &&
                ! grep '^rootLogger[.]filter' "$file" | grep -qv '^rootLogger[.]filter[.]secrets[.]'; then
                # Flink logs every property and JVM option as it starts, and any of these may be a secret.
                {
                  cat "$file"
                  printf '\nrootLogger.filter.secrets.%s' type=RegexFilter onMatch=DENY onMismatch=NEUTRAL \
                    'regex=(?s).*configuration property: .*|[ ]{4}.*'
                } | replace "$name"
              else
                [[ -e $copy/$name ]] || ln -sfn "$file" "$copy/$name"
              fi || exit
            done
            printf %s "$copy"
          )
          spillway_conf=$(spillway_expand "${BASH_SOURCE[0]%/*}" "$SPILLWAY_CONF_COPY-$EUID") || exit 1
          [[ -z $spillway_conf ]] || export FLINK_CONF_DIR=$spillway_conf
          # The entrypoint would start a JVM for these, only to find the file read-only.
          unset spillway_expand spillway_conf BASH_ENV FLINK_PROPERTIES TASK_MANAGER_NUMBER_OF_TASK_SLOTS
          if [[ -n ${SPILLWAY_BASH_ENV-} ]]; then
            export BASH_ENV=$SPILLWAY_BASH_ENV
            [[ ! -e $BASH_ENV ]] || source "$BASH_ENV"
          fi
        extra.properties: |
          a=b
        guarded-start.sh: |
          #!/usr/bin/env bash
          # A JobManager must not start while an earlier one may still complete checkpoints, nor run main() from the
          # same state twice. So each start first asks the guard, in the container beside it.
          entry=${SPILLWAY_ENTRY_PATH:-/docker-entrypoint.sh}
          bin=${FLINK_HOME:-/opt/flink}/bin
          [[ $1 == standalone-job || $1 == jobmanager || $3 == *kubernetes-application* || $3 == *kubernetes-session* ]] ||
            exec "$entry" "$@"

          trap 'exit 143' TERM
          token=$(date +%s%N)
          rm -f /opt/spillway/exchange/{ask,answer,deadline,alive}-*
          # Flink inherits this pipe, by which the guard knows that both still live.
          mkfifo /opt/spillway/exchange/alive-$token && exec {alive}<>/opt/spillway/exchange/alive-$token
          : >/opt/spillway/exchange/ask-$token
          echo 'Waiting for the guard to choose the state to start from'
          until [[ -e /opt/spillway/exchange/answer-$token ]]; do sleep 0.1; done
          for field in verdict detail state facts; do IFS= read -rd '' $field; done </opt/spillway/exchange/answer-$token
          if [[ $verdict != cleared ]]; then
            printf '%s\n' "$detail" | tee /dev/termination-log
            exit 78
          fi

          flags=(-Dspillway.run="$facts")
          [[ -z $detail ]] || flags=(-D{execution.checkpointing,state.checkpoints}.dir="$detail" "${flags[@]}")
          case $1 in
            standalone-job)
              [[ -z $state ]] || flags+=(--fromSavepoint "$state")
              set -- "$bin/standalone-job.sh" start-foreground "${flags[@]}" "${@:2}"
              ;;
            jobmanager)
              # In the first releases of Flink 1.15 this script takes no -D, so the flag is added as it hands over.
              export SPILLWAY_FLAG=${flags[-1]}
              set -- bash -c 'exec() { builtin exec "$@" "$SPILLWAY_FLAG"; }; . "$0"' "$bin/jobmanager.sh" start-foreground "${@:2}"
              ;;
            *)
              [[ -z $state ]] || flags+=(-Dexecution.{state-recovery,savepoint}.path="$state")
              set -- "$entry" "$1" "$2" "$3"' "$@"' flink "${flags[@]}"
              ;;
          esac
          [[ -e /opt/spillway/exchange/deadline-$token ]] || exec "$@"

          # Flink lives only as long as its lease. The loop starts no process, and so goes on when memory or process
          # ids have run out: it sleeps by reading from a pipe that nobody writes to.
          is_leased() {
            read -r deadline </opt/spillway/exchange/deadline-$token && read -r now _ </proc/uptime &&
              ((10#${now/./} < deadline))
          }
          exec {idle}<> <(:)
          is_ending= code=137
          trap 'is_ending=1' TERM
          if is_leased; then
            # In a process group of its own, since an image's entrypoint may leave shells between this one and Java.
            set -m
            "$@" &
            flink=$!
            set +m
            while [[ -z $is_ending ]] && kill -0 $flink 2>/dev/null && is_leased; do read -rt 0.1 -u $idle; done
            kill -KILL -- -$flink 2>/dev/null
            trap '' TERM
            wait $flink
            code=$?
          fi
          : >/opt/spillway/exchange/exited
          is_leased || echo 'The lease on the checkpoint store ran out, so Flink was stopped' | tee /dev/termination-log
          exit $code
        jobmanager-pod-template.yaml: |-
          {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {
              "labels": {
                "team": "jm"
              },
              "annotations": {
                "example.com/note": "jm naïve \"text\" $(HOME)"
              }
            },
            "spec": {
              "imagePullSecrets": [
                {
                  "name": "pull"
                }
              ],
              "securityContext": {
                "runAsUser": 9999,
                "supplementalGroups": [
                  2
                ]
              },
              "nodeSelector": {
                "pool": "jm"
              },
              "tolerations": [
                {
                  "key": "jm",
                  "operator": "Exists",
                  "effect": "NoSchedule"
                }
              ],
              "affinity": {
                "nodeAffinity": {
                  "preferredDuringSchedulingIgnoredDuringExecution": [
                    {
                      "weight": 10,
                      "preference": {
                        "matchExpressions": [
                          {
                            "key": "disk",
                            "operator": "In",
                            "values": [
                              "jm"
                            ]
                          }
                        ]
                      }
                    }
                  ]
                },
                "podAntiAffinity": {
                  "requiredDuringSchedulingIgnoredDuringExecution": [
                    {
                      "topologyKey": "zone",
                      "labelSelector": {
                        "matchLabels": {
                          "role": "jm"
                        }
                      }
                    }
                  ]
                }
              },
              "hostAliases": [
                {
                  "ip": "192.0.2.7",
                  "hostnames": [
                    "jm"
                  ]
                }
              ],
              "initContainers": [
                {
                  "name": "spillway-config",
                  "image": "example/job:7",
                  "imagePullPolicy": "IfNotPresent",
                  "command": [
                    "bash",
                    "/opt/spillway/conf/merge-config.sh"
                  ],
                  "resources": {
                    "requests": {
                      "cpu": "100m",
                      "memory": "64Mi"
                    },
                    "limits": {
                      "cpu": "100m",
                      "memory": "64Mi"
                    }
                  },
                  "volumeMounts": [
                    {
                      "name": "flink-config-volume",
                      "mountPath": "/opt/flink/conf",
                      "readOnly": true
                    },
                    {
                      "name": "flink-config",
                      "mountPath": "/opt/spillway/conf",
                      "readOnly": true
                    },
                    {
                      "name": "spillway-config",
                      "mountPath": "/opt/spillway/merged-conf"
                    }
                  ],
                  "terminationMessagePolicy": "FallbackToLogsOnError"
                },
                {
                  "name": "jm-init",
                  "image": "example/jm-init:1",
                  "env": [
                    {
                      "name": "HADOOP_CONF_DIR",
                      "value": "/etc/hadoop"
                    },
                    {
                      "name": "GOOGLE_APPLICATION_CREDENTIALS",
                      "value": "/etc/gcp/key.json"
                    },
                    {
                      "name": "REGION",
                      "value": "north"
                    },
                    {
                      "name": "TOKEN",
                      "valueFrom": {
                        "secretKeyRef": {
                          "name": "vault",
                          "key": "key"
                        }
                      }
                    },
                    {
                      "name": "OWN",
                      "value": "jm-init"
                    }
                  ],
                  "volumeMounts": [
                    {
                      "name": "flink-config",
                      "mountPath": "/opt/spillway/conf",
                      "readOnly": true
                    },
                    {
                      "name": "hadoop-config",
                      "mountPath": "/etc/hadoop",
                      "readOnly": true
                    },
                    {
                      "name": "gcp-service-account",
                      "mountPath": "/etc/gcp/",
                      "readOnly": true
                    }
                  ]
                }
              ],
              "containers": [
                {
                  "name": "flink-main-container",
                  "ports": [
                    {
                      "name": "jm-metrics",
                      "containerPort": 9249,
                      "protocol": "TCP"
                    }
                  ],
                  "resources": {
                    "requests": {
                      "cpu": 0.5,
                      "memory": "2Gi"
                    },
                    "limits": {
                      "cpu": "4.0",
                      "memory": "2Gi"
                    }
                  },
                  "env": [
                    {
                      "name": "HADOOP_CONF_DIR",
                      "value": "/etc/hadoop"
                    },
                    {
                      "name": "GOOGLE_APPLICATION_CREDENTIALS",
                      "value": "/etc/gcp/key.json"
                    },
                    {
                      "name": "REGION",
                      "value": "north"
                    },
                    {
                      "name": "TOKEN",
                      "valueFrom": {
                        "secretKeyRef": {
                          "name": "vault",
                          "key": "key"
                        }
                      }
                    },
                    {
                      "name": "SPILLWAY_CONF_COPY",
                      "value": "/dev/shm/spillway-conf-flink-main-container"
                    },
                    {
                      "name": "BASH_ENV",
                      "value": "/opt/spillway/conf/expand-config.sh"
                    },
                    {
                      "name": "FLINK_CONF_DIR",
                      "value": "/opt/spillway/merged-conf"
                    }
                  ],
                  "startupProbe": {
                    "tcpSocket": {
                      "port": 7123
                    },
                    "timeoutSeconds": 10,
                    "periodSeconds": 2,
                    "failureThreshold": 1200
                  },
                  "livenessProbe": {
                    "tcpSocket": {
                      "port": 7123
                    },
                    "initialDelaySeconds": 5,
                    "timeoutSeconds": 10,
                    "periodSeconds": 30,
                    "failureThreshold": 5
                  },
                  "readinessProbe": {
                    "initialDelaySeconds": 5,
                    "timeoutSeconds": 10,
                    "periodSeconds": 5,
                    "failureThreshold": 60,
                    "exec": {
                      "command": [
                        "jm"
                      ]
                    }
                  },
                  "lifecycle": {
                    "preStop": {
                      "exec": {
                        "command": [
                          "sleep",
                          "30"
                        ]
                      }
                    }
                  },
                  "image": "example/job:7",
                  "imagePullPolicy": "IfNotPresent",
                  "envFrom": [
                    {
                      "configMapRef": {
                        "name": "shared"
                      }
                    }
                  ],
                  "volumeMounts": [
                    {
                      "name": "jm-scratch",
                      "mountPath": "/scratch",
                      "readOnly": false
                    },
                    {
                      "name": "spillway-exchange",
                      "mountPath": "/opt/spillway/exchange"
                    },
                    {
                      "name": "flink-config",
                      "mountPath": "/opt/spillway/conf",
                      "readOnly": true
                    },
                    {
                      "name": "hadoop-config",
                      "mountPath": "/etc/hadoop",
                      "readOnly": true
                    },
                    {
                      "name": "gcp-service-account",
                      "mountPath": "/etc/gcp/",
                      "readOnly": true
                    },
                    {
                      "name": "spillway-config",
                      "mountPath": "/opt/spillway/merged-conf",
                      "readOnly": true
                    }
                  ],
                  "terminationMessagePolicy": "FallbackToLogsOnError"
                },
                {
                  "name": "jm-shipper",
                  "image": "example/jm-shipper:1",
                  "env": [
                    {
                      "name": "HADOOP_CONF_DIR",
                      "value": "/etc/hadoop"
                    },
                    {
                      "name": "GOOGLE_APPLICATION_CREDENTIALS",
                      "value": "/etc/gcp/key.json"
                    },
                    {
                      "name": "OWN",
                      "value": "jm-shipper"
                    }
                  ],
                  "volumeMounts": [
                    {
                      "name": "flink-config",
                      "mountPath": "/opt/spillway/conf",
                      "readOnly": true
                    },
                    {
                      "name": "hadoop-config",
                      "mountPath": "/etc/hadoop",
                      "readOnly": true
                    },
                    {
                      "name": "gcp-service-account",
                      "mountPath": "/etc/gcp/",
                      "readOnly": true
                    }
                  ]
                },
                {
                  "name": "spillway-bridge",
                  "image": "example/job:7",
                  "imagePullPolicy": "IfNotPresent",
                  "args": [
                    "bash",
                    "-c",
                    "trap 'exit 0' TERM; until [[ -e $$0/run.sh ]]; do sleep 0.1; done; exec bash \"$$0/run.sh\"",
                    "/opt/spillway/bridge"
                  ],
                  "env": [
                    {
                      "name": "HADOOP_CONF_DIR",
                      "value": "/etc/hadoop"
                    },
                    {
                      "name": "GOOGLE_APPLICATION_CREDENTIALS",
                      "value": "/etc/gcp/key.json"
                    },
                    {
                      "name": "REGION",
                      "value": "north"
                    },
                    {
                      "name": "TOKEN",
                      "valueFrom": {
                        "secretKeyRef": {
                          "name": "vault",
                          "key": "key"
                        }
                      }
                    }
                  ],
                  "envFrom": [
                    {
                      "configMapRef": {
                        "name": "shared"
                      }
                    }
                  ],
                  "volumeMounts": [
                    {
                      "name": "jm-scratch",
                      "mountPath": "/scratch",
                      "readOnly": false
                    },
                    {
                      "name": "spillway-bridge",
                      "mountPath": "/opt/spillway/bridge"
                    },
                    {
                      "name": "flink-config",
                      "mountPath": "/opt/spillway/conf",
                      "readOnly": true
                    },
                    {
                      "name": "hadoop-config",
                      "mountPath": "/etc/hadoop",
                      "readOnly": true
                    },
                    {
                      "name": "gcp-service-account",
                      "mountPath": "/etc/gcp/",
                      "readOnly": true
                    }
                  ],
                  "resources": {
                    "requests": {
                      "cpu": "50m",
                      "memory": "160Mi"
                    },
                    "limits": {
                      "cpu": "1",
                      "memory": "384Mi"
                    }
                  },
                  "lifecycle": {
                    "preStop": {
                      "exec": {
                        "command": [
                          "sleep",
                          "30"
                        ]
                      }
                    }
                  },
                  "terminationMessagePolicy": "FallbackToLogsOnError"
                },
                {
                  "name": "spillway-guard",
                  "image": "spillway:0.1.0",
                  "imagePullPolicy": "IfNotPresent",
                  "args": [
                    "pod",
                    "guard",
                    "/opt/spillway/conf",
                    "8082"
                  ],
                  "resources": {
                    "requests": {
                      "cpu": "10m",
                      "memory": "64Mi"
                    },
                    "limits": {
                      "cpu": "1",
                      "memory": "256Mi"
                    }
                  },
                  "securityContext": {
                    "allowPrivilegeEscalation": false,
                    "readOnlyRootFilesystem": true,
                    "capabilities": {
                      "drop": [
                        "ALL"
                      ]
                    }
                  },
                  "terminationMessagePolicy": "FallbackToLogsOnError",
                  "env": [
                    {
                      "name": "HADOOP_CONF_DIR",
                      "value": "/etc/hadoop"
                    },
                    {
                      "name": "GOOGLE_APPLICATION_CREDENTIALS",
                      "value": "/etc/gcp/key.json"
                    },
                    {
                      "name": "REGION",
                      "value": "north"
                    },
                    {
                      "name": "TOKEN",
                      "valueFrom": {
                        "secretKeyRef": {
                          "name": "vault",
                          "key": "key"
                        }
                      }
                    },
                    {
                      "name": "NODE_OPTIONS",
                      "value": "--max-semi-space-size=1 --max-old-space-size=128"
                    },
                    {
                      "name": "UV_THREADPOOL_SIZE",
                      "value": "16"
                    },
                    {
                      "name": "SPILLWAY_ORDER",
                      "value": "{\"isSession\":true,\"store\":\"s3://state/checkpoints/spillway/data/flinkcluster/wc/sessions/\",\"uid\":\"\",\"launch\":1,\"leaseMs\":60000}"
                    },
                    {
                      "name": "SPILLWAY_BRIDGE",
                      "value": "/opt/spillway/bridge"
                    },
                    {
                      "name": "SPILLWAY_JAR_ORDER",
                      "value": "{\"type\":\"serve\",\"port\":26127,\"stores\":\"s3://state/checkpoints/spillway/data/flinkjob\"}"
                    }
                  ],
                  "envFrom": [
                    {
                      "configMapRef": {
                        "name": "shared"
                      }
                    }
                  ],
                  "volumeMounts": [
                    {
                      "name": "jm-scratch",
                      "mountPath": "/scratch",
                      "readOnly": false
                    },
                    {
                      "name": "spillway-bridge",
                      "mountPath": "/opt/spillway/bridge"
                    },
                    {
                      "name": "spillway-exchange",
                      "mountPath": "/opt/spillway/exchange"
                    },
                    {
                      "name": "flink-config",
                      "mountPath": "/opt/spillway/conf",
                      "readOnly": true
                    },
                    {
                      "name": "hadoop-config",
                      "mountPath": "/etc/hadoop",
                      "readOnly": true
                    },
                    {
                      "name": "gcp-service-account",
                      "mountPath": "/etc/gcp/",
                      "readOnly": true
                    }
                  ],
                  "lifecycle": {
                    "preStop": {
                      "exec": {
                        "command": [
                          "sleep",
                          "30"
                        ]
                      }
                    }
                  },
                  "ports": [
                    {
                      "name": "spillway-jars",
                      "containerPort": 26127
                    }
                  ]
                }
              ],
              "volumes": [
                {
                  "name": "jm-scratch"
                },
                {
                  "name": "jm-cache",
                  "emptyDir": {
                    "sizeLimit": "1024Mi"
                  }
                },
                {
                  "name": "flink-config",
                  "projected": {
                    "defaultMode": 493,
                    "sources": [
                      {
                        "configMap": {
                          "name": "wc-configmap",
                          "items": [
                            {
                              "key": "log4j-console.properties",
                              "path": "log4j-console.properties"
                            },
                            {
                              "key": "log4j-cli.properties",
                              "path": "log4j-cli.properties"
                            },
                            {
                              "key": "logback-console.xml",
                              "path": "logback-console.xml"
                            },
                            {
                              "key": "log4j-session.properties",
                              "path": "log4j-session.properties"
                            },
                            {
                              "key": "jobmanager-pod-template.yaml",
                              "path": "jobmanager-pod-template.yaml"
                            },
                            {
                              "key": "taskmanager-pod-template.yaml",
                              "path": "taskmanager-pod-template.yaml"
                            },
                            {
                              "key": "extra.properties",
                              "path": "extra.properties"
                            },
                            {
                              "key": "guarded-start.sh",
                              "path": "guarded-start.sh"
                            },
                            {
                              "key": "expand-config.sh",
                              "path": "expand-config.sh"
                            },
                            {
                              "key": "merge-config.sh",
                              "path": "merge-config.sh"
                            }
                          ]
                        }
                      },
                      {
                        "secret": {
                          "name": "wc-0bbcba62b0-1",
                          "items": [
                            {
                              "key": "config.yaml",
                              "path": "config.yaml"
                            },
                            {
                              "key": "additions.config.yaml",
                              "path": "additions/config.yaml"
                            }
                          ]
                        }
                      }
                    ]
                  }
                },
                {
                  "name": "hadoop-config",
                  "configMap": {
                    "name": "hadoop"
                  }
                },
                {
                  "name": "gcp-service-account",
                  "secret": {
                    "secretName": "gcp"
                  }
                },
                {
                  "name": "spillway-exchange",
                  "emptyDir": {}
                },
                {
                  "name": "spillway-bridge",
                  "emptyDir": {
                    "medium": "Memory"
                  }
                },
                {
                  "name": "spillway-config",
                  "emptyDir": {
                    "medium": "Memory"
                  }
                }
              ],
              "terminationGracePeriodSeconds": 60
            }
          }
        log4j-cli.properties: |
          rootLogger.level = INFO
          rootLogger.appenderRef.console.ref = console
          appender.console.name = console
          appender.console.type = Console
          appender.console.layout.type = PatternLayout
          appender.console.layout.pattern = %d{ISO8601} %-5p %c - %m%n
        log4j-console.properties: |
          rootLogger.level=WARN
        log4j-session.properties: |
          rootLogger.level = INFO
          rootLogger.appenderRef.console.ref = console
          appender.console.name = console
          appender.console.type = Console
          appender.console.layout.type = PatternLayout
          appender.console.layout.pattern = %d{ISO8601} %-5p %c - %m%n
        logback-console.xml: |
          <configuration>
            <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
              <encoder><pattern>%d{ISO8601} %-5p %c - %m%n</pattern></encoder>
            </appender>
            <root level="INFO"><appender-ref ref="console"/></root>
          </configuration>
        merge-config.sh: |
          #!/usr/bin/env bash
          # Adds the secret properties to the configuration that Flink's client wrote, in whichever format it chose.
          set -e
          shopt -s nullglob
          cd /opt/spillway/conf
          for file in log*; do cat "$file" >"/opt/spillway/merged-conf/$file"; done
          cd additions
          for file in *; do
            [[ -e /opt/flink/conf/$file ]] || continue
            { cat "/opt/flink/conf/$file"; echo; cat "$file"; } >"/opt/spillway/merged-conf/$file"
          done
        taskmanager-pod-template.yaml: |-
          {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {
              "labels": {
                "team": "tm"
              },
              "annotations": {
                "example.com/note": "tm naïve \"text\" $(HOME)"
              }
            },
            "spec": {
              "imagePullSecrets": [
                {
                  "name": "pull"
                }
              ],
              "securityContext": {
                "runAsUser": 9999,
                "supplementalGroups": [
                  2
                ]
              },
              "nodeSelector": {
                "pool": "tm"
              },
              "tolerations": [
                {
                  "key": "tm",
                  "operator": "Exists",
                  "effect": "NoSchedule"
                }
              ],
              "affinity": {
                "nodeAffinity": {
                  "preferredDuringSchedulingIgnoredDuringExecution": [
                    {
                      "weight": 10,
                      "preference": {
                        "matchExpressions": [
                          {
                            "key": "disk",
                            "operator": "In",
                            "values": [
                              "tm"
                            ]
                          }
                        ]
                      }
                    }
                  ]
                },
                "podAntiAffinity": {
                  "requiredDuringSchedulingIgnoredDuringExecution": [
                    {
                      "topologyKey": "zone",
                      "labelSelector": {
                        "matchLabels": {
                          "role": "tm"
                        }
                      }
                    }
                  ]
                }
              },
              "hostAliases": [
                {
                  "ip": "192.0.2.7",
                  "hostnames": [
                    "tm"
                  ]
                }
              ],
              "initContainers": [
                {
                  "name": "spillway-config",
                  "image": "example/job:7",
                  "imagePullPolicy": "IfNotPresent",
                  "command": [
                    "bash",
                    "/opt/spillway/conf/merge-config.sh"
                  ],
                  "resources": {
                    "requests": {
                      "cpu": "100m",
                      "memory": "64Mi"
                    },
                    "limits": {
                      "cpu": "100m",
                      "memory": "64Mi"
                    }
                  },
                  "volumeMounts": [
                    {
                      "name": "flink-config-volume",
                      "mountPath": "/opt/flink/conf",
                      "readOnly": true
                    },
                    {
                      "name": "flink-config",
                      "mountPath": "/opt/spillway/conf",
                      "readOnly": true
                    },
                    {
                      "name": "spillway-config",
                      "mountPath": "/opt/spillway/merged-conf"
                    }
                  ],
                  "terminationMessagePolicy": "FallbackToLogsOnError"
                },
                {
                  "name": "tm-init",
                  "image": "example/tm-init:1",
                  "env": [
                    {
                      "name": "HADOOP_CONF_DIR",
                      "value": "/etc/hadoop"
                    },
                    {
                      "name": "GOOGLE_APPLICATION_CREDENTIALS",
                      "value": "/etc/gcp/key.json"
                    },
                    {
                      "name": "REGION",
                      "value": "north"
                    },
                    {
                      "name": "TOKEN",
                      "valueFrom": {
                        "secretKeyRef": {
                          "name": "vault",
                          "key": "key"
                        }
                      }
                    },
                    {
                      "name": "OWN",
                      "value": "tm-init"
                    }
                  ],
                  "volumeMounts": [
                    {
                      "name": "flink-config",
                      "mountPath": "/opt/spillway/conf",
                      "readOnly": true
                    },
                    {
                      "name": "hadoop-config",
                      "mountPath": "/etc/hadoop",
                      "readOnly": true
                    },
                    {
                      "name": "gcp-service-account",
                      "mountPath": "/etc/gcp/",
                      "readOnly": true
                    }
                  ]
                }
              ],
              "containers": [
                {
                  "name": "flink-main-container",
                  "ports": [
                    {
                      "name": "tm-metrics",
                      "containerPort": 9249,
                      "protocol": "TCP"
                    }
                  ],
                  "resources": {
                    "requests": {
                      "cpu": 0.5,
                      "memory": "3072Mi"
                    },
                    "limits": {
                      "cpu": "4.0",
                      "memory": "3072Mi"
                    }
                  },
                  "env": [
                    {
                      "name": "HADOOP_CONF_DIR",
                      "value": "/etc/hadoop"
                    },
                    {
                      "name": "GOOGLE_APPLICATION_CREDENTIALS",
                      "value": "/etc/gcp/key.json"
                    },
                    {
                      "name": "REGION",
                      "value": "north"
                    },
                    {
                      "name": "TOKEN",
                      "valueFrom": {
                        "secretKeyRef": {
                          "name": "vault",
                          "key": "key"
                        }
                      }
                    },
                    {
                      "name": "SPILLWAY_CONF_COPY",
                      "value": "/dev/shm/spillway-conf-flink-main-container"
                    },
                    {
                      "name": "BASH_ENV",
                      "value": "/opt/spillway/conf/expand-config.sh"
                    },
                    {
                      "name": "FLINK_CONF_DIR",
                      "value": "/opt/spillway/merged-conf"
                    }
                  ],
                  "startupProbe": {
                    "tcpSocket": {
                      "port": 7122
                    },
                    "timeoutSeconds": 10,
                    "periodSeconds": 2,
                    "failureThreshold": 1200
                  },
                  "livenessProbe": {
                    "tcpSocket": {
                      "port": 7122
                    },
                    "initialDelaySeconds": 5,
                    "timeoutSeconds": 10,
                    "periodSeconds": 30,
                    "failureThreshold": 5
                  },
                  "readinessProbe": {
                    "initialDelaySeconds": 5,
                    "timeoutSeconds": 10,
                    "periodSeconds": 5,
                    "failureThreshold": 60,
                    "exec": {
                      "command": [
                        "tm"
                      ]
                    }
                  },
                  "lifecycle": {
                    "preStop": {
                      "exec": {
                        "command": [
                          "sleep",
                          "30"
                        ]
                      }
                    }
                  },
                  "image": "example/job:7",
                  "imagePullPolicy": "IfNotPresent",
                  "envFrom": [
                    {
                      "configMapRef": {
                        "name": "shared"
                      }
                    }
                  ],
                  "volumeMounts": [
                    {
                      "name": "tm-scratch",
                      "mountPath": "/scratch",
                      "readOnly": false
                    },
                    {
                      "name": "flink-config",
                      "mountPath": "/opt/spillway/conf",
                      "readOnly": true
                    },
                    {
                      "name": "hadoop-config",
                      "mountPath": "/etc/hadoop",
                      "readOnly": true
                    },
                    {
                      "name": "gcp-service-account",
                      "mountPath": "/etc/gcp/",
                      "readOnly": true
                    },
                    {
                      "name": "spillway-config",
                      "mountPath": "/opt/spillway/merged-conf",
                      "readOnly": true
                    }
                  ],
                  "terminationMessagePolicy": "FallbackToLogsOnError"
                },
                {
                  "name": "tm-shipper",
                  "image": "example/tm-shipper:1",
                  "env": [
                    {
                      "name": "HADOOP_CONF_DIR",
                      "value": "/etc/hadoop"
                    },
                    {
                      "name": "GOOGLE_APPLICATION_CREDENTIALS",
                      "value": "/etc/gcp/key.json"
                    },
                    {
                      "name": "OWN",
                      "value": "tm-shipper"
                    }
                  ],
                  "volumeMounts": [
                    {
                      "name": "flink-config",
                      "mountPath": "/opt/spillway/conf",
                      "readOnly": true
                    },
                    {
                      "name": "hadoop-config",
                      "mountPath": "/etc/hadoop",
                      "readOnly": true
                    },
                    {
                      "name": "gcp-service-account",
                      "mountPath": "/etc/gcp/",
                      "readOnly": true
                    }
                  ]
                }
              ],
              "volumes": [
                {
                  "name": "tm-scratch"
                },
                {
                  "name": "tm-cache",
                  "emptyDir": {
                    "sizeLimit": "1024Mi"
                  }
                },
                {
                  "name": "flink-config",
                  "projected": {
                    "defaultMode": 493,
                    "sources": [
                      {
                        "configMap": {
                          "name": "wc-configmap",
                          "items": [
                            {
                              "key": "log4j-console.properties",
                              "path": "log4j-console.properties"
                            },
                            {
                              "key": "log4j-cli.properties",
                              "path": "log4j-cli.properties"
                            },
                            {
                              "key": "logback-console.xml",
                              "path": "logback-console.xml"
                            },
                            {
                              "key": "log4j-session.properties",
                              "path": "log4j-session.properties"
                            },
                            {
                              "key": "jobmanager-pod-template.yaml",
                              "path": "jobmanager-pod-template.yaml"
                            },
                            {
                              "key": "taskmanager-pod-template.yaml",
                              "path": "taskmanager-pod-template.yaml"
                            },
                            {
                              "key": "extra.properties",
                              "path": "extra.properties"
                            },
                            {
                              "key": "guarded-start.sh",
                              "path": "guarded-start.sh"
                            },
                            {
                              "key": "expand-config.sh",
                              "path": "expand-config.sh"
                            },
                            {
                              "key": "merge-config.sh",
                              "path": "merge-config.sh"
                            }
                          ]
                        }
                      },
                      {
                        "secret": {
                          "name": "wc-0bbcba62b0-1",
                          "items": [
                            {
                              "key": "config.yaml",
                              "path": "config.yaml"
                            },
                            {
                              "key": "additions.config.yaml",
                              "path": "additions/config.yaml"
                            }
                          ]
                        }
                      }
                    ]
                  }
                },
                {
                  "name": "hadoop-config",
                  "configMap": {
                    "name": "hadoop"
                  }
                },
                {
                  "name": "gcp-service-account",
                  "secret": {
                    "secretName": "gcp"
                  }
                },
                {
                  "name": "spillway-config",
                  "emptyDir": {
                    "medium": "Memory"
                  }
                }
              ],
              "terminationGracePeriodSeconds": 60
            }
          }
      kind: ConfigMap
      metadata:
        labels: &a40
          app: flink
          cluster: wc
          flinkoperator.k8s.io/revision-name: wc-0bbcba62b0
          spillway.dev/launch: a9ecb7424dbfa97ea4782462420fa1fb
          spillway.dev/owner-kind: FlinkCluster
        name: wc-configmap
        namespace: data
    - &a42
      apiVersion: v1
      kind: Service
      metadata: *a39
      spec:
        ports: [{name: ui, port: 8082, protocol: TCP, targetPort: 8082}]
        selector: {app: wc, cluster: wc, component: jobmanager}
        type: LoadBalancer
    - apiVersion: batch/v1
      kind: Job
      metadata: {labels: *a40, name: wc-native-session-cluster-job, namespace: data}
      spec:
        backoffLimit: 0
        template:
          metadata: {labels: *a40}
          spec:
            containers:
              - args: [/opt/flink/bin/kubernetes-session.sh]
                env: &a43
                  - {name: GOOGLE_APPLICATION_CREDENTIALS, value: /etc/gcp/key.json}
                  - {name: REGION, value: north}
                  - {name: TOKEN, valueFrom: {secretKeyRef: {key: key, name: vault}}}
                envFrom: [{configMapRef: {name: shared}}]
                image: example/job:7
                imagePullPolicy: IfNotPresent
                name: main
                resources: {limits: {cpu: "2", memory: 1Gi}, requests: {cpu: 100m, memory: 256Mi}}
                terminationMessagePolicy: FallbackToLogsOnError
                volumeMounts:
                  - {mountPath: /opt/flink/conf, name: flink-config-volume, readOnly: true}
                  - {mountPath: /etc/gcp/, name: gcp-service-account-volume, readOnly: true}
            hostAliases: [{hostnames: [jm], ip: 192.0.2.7}]
            imagePullSecrets: [{name: pull}]
            nodeSelector: {pool: jm}
            restartPolicy: Never
            securityContext: {runAsUser: 9999, supplementalGroups: [2]}
            serviceAccountName: native
            tolerations: [{effect: NoSchedule, key: jm, operator: Exists}]
            volumes: [{configMap: {name: wc-configmap}, name: flink-config-volume}, {name: gcp-service-account-volume, secret: {secretName: gcp}}]
    - *a20
    - &a44
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {labels: {app: flink, cluster: wc}, name: flink-wc, namespace: data}
      spec: {maxUnavailable: 0, selector: {matchLabels: {app: wc, cluster: wc}}}
  findings: ["ignored spec.taskManager.replicas: in the native modes Flink starts the TaskManagers that its jobs need; remove the field"]
full-native-job:
  children:
    - *a33
    - apiVersion: v1
      data:
        config.yaml: |
          blob.server.port: 7124
          cluster.registration.error-delay: 1000
          env.java.default-opts.all: "--add-exports=java.base/sun.net.util=ALL-UNNAMED --add-exports=java.rmi/sun.rmi.registry=ALL-UNNAMED --add-exports=java.security.jgss/sun.security.krb5=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.api=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.file=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.parser=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.tree=ALL-UNNAMED --add-exports=jdk.compiler/com.sun.tools.javac.util=ALL-UNNAMED --add-opens=java.base/sun.nio.ch=ALL-UNNAMED --add-opens=java.base/java.io=ALL-UNNAMED --add-opens=java.base/java.lang=ALL-UNNAMED --add-opens=java.base/java.lang.reflect=ALL-UNNAMED --add-opens=java.base/java.net=ALL-UNNAMED --add-opens=java.base/java.nio=ALL-UNNAMED --add-opens=java.base/java.text=ALL-UNNAMED --add-opens=java.base/java.time=ALL-UNNAMED --add-opens=java.base/java.util=ALL-UNNAMED --add-opens=java.base/java.util.concurrent=ALL-UNNAMED --add-opens=java.base/java.util.concurrent.atomic=ALL-UNNAMED --add-opens=java.base/java.util.concurrent.locks=ALL-UNNAMED"
          execution.checkpointing.create-subdir: true
          execution.checkpointing.externalized-checkpoint-retention: RETAIN_ON_CANCELLATION
          execution.checkpointing.interval: 10s
          execution.shutdown-on-application-finish: false
          execution.state-recovery.claim-mode: NO_CLAIM
          execution.submit-failed-job-on-application-error: true
          jobmanager.archive.fs.dir: s3://state/checkpoints/spillway/data/flinkcluster/wc/ends
          jobmanager.memory.heap.size: 512m
          jobmanager.rpc.port: 7123
          kubernetes.cluster-id: wc
          kubernetes.container.image.pull-policy: IfNotPresent
          kubernetes.container.image.pull-secrets: pull
          kubernetes.container.image.ref: example/job:7
          kubernetes.decorator.hadoop-conf-mount.enabled: false
          kubernetes.entry.path: /opt/spillway/conf/guarded-start.sh
          kubernetes.jobmanager.cpu.amount: "0.5"
          kubernetes.jobmanager.cpu.limit-factor: 8
          kubernetes.jobmanager.labels: "cluster:wc,flinkoperator.k8s.io/revision-name:wc-4b78673477,spillway.dev/launch:2bc706fe3c6f946d78b3aee4cc4a299b,spillway.dev/owner-kind:FlinkCluster"
          kubernetes.jobmanager.service-account: native
          kubernetes.namespace: data
          kubernetes.pod-template-file.jobmanager: /opt/flink/conf/jobmanager-pod-template.yaml
          kubernetes.pod-template-file.taskmanager: /opt/flink/conf/taskmanager-pod-template.yaml
          kubernetes.rest-service.annotations: a:b
          kubernetes.taskmanager.cpu.amount: "0.5"
          kubernetes.taskmanager.cpu.limit-factor: 8
          kubernetes.taskmanager.labels: "cluster:wc,flinkoperator.k8s.io/revision-name:wc-4b78673477,spillway.dev/launch:2bc706fe3c6f946d78b3aee4cc4a299b,spillway.dev/owner-kind:FlinkCluster"
          kubernetes.taskmanager.service-account: flink
          metrics.internal.query-service.port: 6126
          query.server.port: 7125
          rest.port: 8082
          s3.endpoint: http://s3:9000
          state.backend.type: rocksdb
          state.checkpoints.dir: s3://state/checkpoints
          state.savepoints.dir: s3://state/savepoints
          taskmanager.data.port: 7121
          taskmanager.memory.process.size: 2048m
          taskmanager.numberOfTaskSlots: 2
          taskmanager.rpc.port: 7122
        expand-config.sh: |
          # Sourced through BASH_ENV. It points FLINK_CONF_DIR at a copy with the properties that variables give.
          spillway_expand() (
            set +efux
            shopt -s nullglob
            umask 022
            declare -A spillway_env=()
            while IFS= read -rd '' spillway_pair; do spillway_env[${spillway_pair%%=*}]=${spillway_pair#*=}; done < <(env -0)
            # Some of the names below may be the user's variables too.
            unset properties in_file
            declare -A properties=() in_file=()
            ours=$1 copy=$2 source=${FLINK_CONF_DIR:-${FLINK_HOME:-/opt/flink}/conf}
            braced='[$]?[$][{][A-Za-z_][A-Za-z0-9_]*[}]' any='[$]([{][A-Za-z_][A-Za-z0-9_]*[}]|[A-Za-z_][A-Za-z0-9_]*)'
            valid_key='^[A-Za-z0-9_./+=-]+$' shell_keys='^(env[.]java[.](default-)?opts|kubernetes[.]container-start-command-template)'
            operator_keys='^((kubernetes|spillway|containerized[.](master|taskmanager)[.]env)[.].*|execution[.]checkpointing[.](dir|savepoint-dir|storage|create-subdir|externalized-checkpoint-retention)|execution[.](savepoint|state-recovery)[.]path|execution[.](savepoint-restore-mode|state-recovery[.]claim-mode|target|shutdown-on-.*|submit-failed-.*)|state[.](checkpoints[.](dir|create-subdir)|savepoints[.]dir|checkpoint-storage)|state[.]backend([.](type|fs[.]checkpointdir))?|state[.](backend[.])?changelog[.]enabled|savepoints[.]state[.]backend[.]fs[.]dir|(job|task)manager[.](memory|heap|rpc|archive)[.].*|taskmanager[.]numberOfTaskSlots|(rest|taskmanager|metrics[.]internal|blob|query)[.].*port|high-availability([.](type|cluster-id|jobmanager[.]port))?|recovery[.]mode|fs[.]default-scheme|s3[.]entropy[.]key|security[.]ssl([.]rest)?[.]enabled|job-result-store[.]delete-on-commit|rest[.]cache[.]checkpoint-statistics[.]timeout|web[.]refresh-interval|parallelism[.]default|pipeline[.](jars|classpaths))$'

            trim() { value=${1#"${1%%[![:space:]]*}"} && value=${value%"${value##*[![:space:]]}"}; }
            # Takes a key, its value and the pattern of a reference. What a variable holds is never looked into.
            add() {
              local rest=$2 filled= reference name text
              while [[ ! $1 =~ $shell_keys && $rest =~ $3 ]]; do
                reference=${BASH_REMATCH[0]} && name=${reference//[^A-Za-z0-9_]/} && text=${spillway_env[$name]}
                [[ $text != *$'\n' ]] || { text=${text%$'\n'} && text=${text%$'\r'}; }
                [[ $3 != "$braced" || -n ${spillway_env[$name]+set} ]] || text=$reference
                [[ $reference != '$$'* ]] || text=${reference:1}
                filled+=${rest%%"$reference"*}$text && rest=${rest#*"$reference"}
              done
              properties[$1]=$filled$rest
            }
            quote() {
              local slash='\'
              value=${1//"$slash"/"$slash$slash"} && value=${value//'"'/"$slash"'"'}
              value=${value//$'\n'/"$slash"n} && value=\"${value//$'\r'/"$slash"r}\"
            }
            ignore() { echo "Spillway ignores $1; set it in spec.flinkProperties" >&2; }
            # Another process of the container may be reading the file.
            replace() { cat >"$copy/.$$" && mv -f "$copy/.$$" "$copy/$1"; }

            for file in "$ours"/{,additions/}{flink-conf.yaml,config.yaml}; do
              [[ ! -e $file ]] || while IFS=: read -r key _; do in_file[.${key//'"'/}]=1; done <"$file"
            done
            while IFS= read -r line; do
              line=${line#$'\xef\xbb\xbf'} && line=${line%%[[:space:]]#*} && trim "${line%%:*}" && key=$value && trim "${line#*:}"
              [[ $line == *:* && $key =~ $valid_key ]] || continue
              if [[ $key =~ $operator_keys || -n ${in_file[.$key]} ]]; then ignore "$key in FLINK_PROPERTIES"; else add "$key" "$value" "$any"; fi
            done < <(printf '%s\n' "${spillway_env[FLINK_PROPERTIES]}")
            [[ -z $TASK_MANAGER_NUMBER_OF_TASK_SLOTS ]] || ignore TASK_MANAGER_NUMBER_OF_TASK_SLOTS
            for variable in "${!SPILLWAY_PROPERTY_@}"; do
              line=${spillway_env[$variable]} && key=${line%%: *}
              [[ -n ${in_file[.$key]} ]] || add "$key" "${line#*: }" "$braced"
            done
            ((${#properties[@]} > 0)) || { printf %s "$FLINK_CONF_DIR"; exit; }

            flat= yaml=
            for key in "${!properties[@]}"; do
              [[ -n ${properties[$key]} ]] || continue
              if [[ -e $source/flink-conf.yaml && ${properties[$key]} == *[$'#\r\n']* ]]; then
                echo "The value of $key holds # or a line break, which flink-conf.yaml cannot; change it, or use Flink 1.19 or later and set spec.flinkVersion" >&2
                exit 1
              fi
              quote "${properties[$key]}"
              flat+="$key: ${properties[$key]}"$'\n' yaml+="\"$key\": $value"$'\n'
            done
            mkdir -p "$copy" || exit
            for file in "$source"/*; do
              name=${file##*/}
              if [[ $name == flink-conf.yaml ]]; then
                { cat "$file"; printf '\n%s' "$flat"; } | replace "$name"
              elif [[ $name == config.yaml ]]; then
                { cat "$file"; printf '\n%s' "$yaml"; } | replace "$name"
              elif [[ $name == log4j-*.properties ]] && grep -q '^rootLogger' "$file" &&
                ! grep '^rootLogger[.]filter' "$file" | grep -qv '^rootLogger[.]filter[.]secrets[.]'; then
                # Flink logs every property and JVM option as it starts, and any of these may be a secret.
                {
                  cat "$file"
                  printf '\nrootLogger.filter.secrets.%s' type=RegexFilter onMatch=DENY onMismatch=NEUTRAL \
                    'regex=(?s).*configuration property: .*|[ ]{4}.*'
                } | replace "$name"
              else
                [[ -e $copy/$name ]] || ln -sfn "$file" "$copy/$name"
              fi || exit
            done
            printf %s "$copy"
          )
          spillway_conf=$(spillway_expand "${BASH_SOURCE[0]%/*}" "$SPILLWAY_CONF_COPY-$EUID") || exit 1
          [[ -z $spillway_conf ]] || export FLINK_CONF_DIR=$spillway_conf
          # The entrypoint would start a JVM for these, only to find the file read-only.
          unset spillway_expand spillway_conf BASH_ENV FLINK_PROPERTIES TASK_MANAGER_NUMBER_OF_TASK_SLOTS
          if [[ -n ${SPILLWAY_BASH_ENV-} ]]; then
            export BASH_ENV=$SPILLWAY_BASH_ENV
            [[ ! -e $BASH_ENV ]] || source "$BASH_ENV"
          fi
        extra.properties: |
          a=b
        guarded-start.sh: |
          #!/usr/bin/env bash
          # A JobManager must not start while an earlier one may still complete checkpoints, nor run main() from the
          # same state twice. So each start first asks the guard, in the container beside it.
          entry=${SPILLWAY_ENTRY_PATH:-/docker-entrypoint.sh}
          bin=${FLINK_HOME:-/opt/flink}/bin
          [[ $1 == standalone-job || $1 == jobmanager || $3 == *kubernetes-application* || $3 == *kubernetes-session* ]] ||
            exec "$entry" "$@"

          trap 'exit 143' TERM
          token=$(date +%s%N)
          rm -f /opt/spillway/exchange/{ask,answer,deadline,alive}-*
          # Flink inherits this pipe, by which the guard knows that both still live.
          mkfifo /opt/spillway/exchange/alive-$token && exec {alive}<>/opt/spillway/exchange/alive-$token
          : >/opt/spillway/exchange/ask-$token
          echo 'Waiting for the guard to choose the state to start from'
          until [[ -e /opt/spillway/exchange/answer-$token ]]; do sleep 0.1; done
          for field in verdict detail state facts; do IFS= read -rd '' $field; done </opt/spillway/exchange/answer-$token
          if [[ $verdict != cleared ]]; then
            printf '%s\n' "$detail" | tee /dev/termination-log
            exit 78
          fi

          flags=(-Dspillway.run="$facts")
          [[ -z $detail ]] || flags=(-D{execution.checkpointing,state.checkpoints}.dir="$detail" "${flags[@]}")
          case $1 in
            standalone-job)
              [[ -z $state ]] || flags+=(--fromSavepoint "$state")
              set -- "$bin/standalone-job.sh" start-foreground "${flags[@]}" "${@:2}"
              ;;
            jobmanager)
              # In the first releases of Flink 1.15 this script takes no -D, so the flag is added as it hands over.
              export SPILLWAY_FLAG=${flags[-1]}
              set -- bash -c 'exec() { builtin exec "$@" "$SPILLWAY_FLAG"; }; . "$0"' "$bin/jobmanager.sh" start-foreground "${@:2}"
              ;;
            *)
              [[ -z $state ]] || flags+=(-Dexecution.{state-recovery,savepoint}.path="$state")
              set -- "$entry" "$1" "$2" "$3"' "$@"' flink "${flags[@]}"
              ;;
          esac
          [[ -e /opt/spillway/exchange/deadline-$token ]] || exec "$@"

          # Flink lives only as long as its lease. The loop starts no process, and so goes on when memory or process
          # ids have run out: it sleeps by reading from a pipe that nobody writes to.
          is_leased() {
            read -r deadline </opt/spillway/exchange/deadline-$token && read -r now _ </proc/uptime &&
              ((10#${now/./} < deadline))
          }
          exec {idle}<> <(:)
          is_ending= code=137
          trap 'is_ending=1' TERM
          if is_leased; then
            # In a process group of its own, since an image's entrypoint may leave shells between this one and Java.
            set -m
            "$@" &
            flink=$!
            set +m
            while [[ -z $is_ending ]] && kill -0 $flink 2>/dev/null && is_leased; do read -rt 0.1 -u $idle; done
            kill -KILL -- -$flink 2>/dev/null
            trap '' TERM
            wait $flink
            code=$?
          fi
          : >/opt/spillway/exchange/exited
          is_leased || echo 'The lease on the checkpoint store ran out, so Flink was stopped' | tee /dev/termination-log
          exit $code
        jobmanager-pod-template.yaml: |-
          {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {
              "labels": {
                "team": "jm"
              },
              "annotations": {
                "example.com/note": "jm naïve \"text\" $(HOME)"
              }
            },
            "spec": {
              "imagePullSecrets": [
                {
                  "name": "pull"
                }
              ],
              "securityContext": {
                "runAsUser": 9999,
                "supplementalGroups": [
                  2
                ]
              },
              "nodeSelector": {
                "pool": "jm"
              },
              "tolerations": [
                {
                  "key": "jm",
                  "operator": "Exists",
                  "effect": "NoSchedule"
                }
              ],
              "affinity": {
                "nodeAffinity": {
                  "preferredDuringSchedulingIgnoredDuringExecution": [
                    {
                      "weight": 10,
                      "preference": {
                        "matchExpressions": [
                          {
                            "key": "disk",
                            "operator": "In",
                            "values": [
                              "jm"
                            ]
                          }
                        ]
                      }
                    }
                  ]
                },
                "podAntiAffinity": {
                  "requiredDuringSchedulingIgnoredDuringExecution": [
                    {
                      "topologyKey": "zone",
                      "labelSelector": {
                        "matchLabels": {
                          "role": "jm"
                        }
                      }
                    }
                  ]
                }
              },
              "hostAliases": [
                {
                  "ip": "192.0.2.7",
                  "hostnames": [
                    "jm"
                  ]
                }
              ],
              "initContainers": [
                {
                  "name": "spillway-config",
                  "image": "example/job:7",
                  "imagePullPolicy": "IfNotPresent",
                  "command": [
                    "bash",
                    "/opt/spillway/conf/merge-config.sh"
                  ],
                  "resources": {
                    "requests": {
                      "cpu": "100m",
                      "memory": "64Mi"
                    },
                    "limits": {
                      "cpu": "100m",
                      "memory": "64Mi"
                    }
                  },
                  "volumeMounts": [
                    {
                      "name": "flink-config-volume",
                      "mountPath": "/opt/flink/conf",
                      "readOnly": true
                    },
                    {
                      "name": "flink-config",
                      "mountPath": "/opt/spillway/conf",
                      "readOnly": true
                    },
                    {
                      "name": "spillway-config",
                      "mountPath": "/opt/spillway/merged-conf"
                    }
                  ],
                  "terminationMessagePolicy": "FallbackToLogsOnError"
                },
                {
                  "name": "jm-init",
                  "image": "example/jm-init:1",
                  "env": [
                    {
                      "name": "HADOOP_CONF_DIR",
                      "value": "/etc/hadoop"
                    },
                    {
                      "name": "GOOGLE_APPLICATION_CREDENTIALS",
                      "value": "/etc/gcp/key.json"
                    },
                    {
                      "name": "REGION",
                      "value": "north"
                    },
                    {
                      "name": "TOKEN",
                      "valueFrom": {
                        "secretKeyRef": {
                          "name": "vault",
                          "key": "key"
                        }
                      }
                    },
                    {
                      "name": "OWN",
                      "value": "jm-init"
                    }
                  ],
                  "volumeMounts": [
                    {
                      "name": "flink-config",
                      "mountPath": "/opt/spillway/conf",
                      "readOnly": true
                    },
                    {
                      "name": "hadoop-config",
                      "mountPath": "/etc/hadoop",
                      "readOnly": true
                    },
                    {
                      "name": "gcp-service-account",
                      "mountPath": "/etc/gcp/",
                      "readOnly": true
                    }
                  ]
                }
              ],
              "containers": [
                {
                  "name": "flink-main-container",
                  "ports": [
                    {
                      "name": "jm-metrics",
                      "containerPort": 9249,
                      "protocol": "TCP"
                    }
                  ],
                  "resources": {
                    "requests": {
                      "cpu": 0.5,
                      "memory": "2Gi"
                    },
                    "limits": {
                      "cpu": "4.0",
                      "memory": "2Gi"
                    }
                  },
                  "env": [
                    {
                      "name": "HADOOP_CONF_DIR",
                      "value": "/etc/hadoop"
                    },
                    {
                      "name": "GOOGLE_APPLICATION_CREDENTIALS",
                      "value": "/etc/gcp/key.json"
                    },
                    {
                      "name": "REGION",
                      "value": "north"
                    },
                    {
                      "name": "TOKEN",
                      "valueFrom": {
                        "secretKeyRef": {
                          "name": "vault",
                          "key": "key"
                        }
                      }
                    },
                    {
                      "name": "SPILLWAY_LAUNCH_PERMIT",
                      "valueFrom": {
                        "configMapKeyRef": {
                          "name": "wc-launch-permit",
                          "key": "2bc706fe3c6f946d78b3aee4cc4a299b"
                        }
                      }
                    },
                    {
                      "name": "SPILLWAY_CONF_COPY",
                      "value": "/dev/shm/spillway-conf-flink-main-container"
                    },
                    {
                      "name": "BASH_ENV",
                      "value": "/opt/spillway/conf/expand-config.sh"
                    },
                    {
                      "name": "FLINK_CONF_DIR",
                      "value": "/opt/spillway/merged-conf"
                    }
                  ],
                  "startupProbe": {
                    "tcpSocket": {
                      "port": 7123
                    },
                    "timeoutSeconds": 10,
                    "periodSeconds": 2,
                    "failureThreshold": 1200
                  },
                  "livenessProbe": {
                    "tcpSocket": {
                      "port": 7123
                    },
                    "initialDelaySeconds": 5,
                    "timeoutSeconds": 10,
                    "periodSeconds": 30,
                    "failureThreshold": 5
                  },
                  "readinessProbe": {
                    "initialDelaySeconds": 5,
                    "timeoutSeconds": 10,
                    "periodSeconds": 5,
                    "failureThreshold": 60,
                    "exec": {
                      "command": [
                        "jm"
                      ]
                    }
                  },
                  "lifecycle": {
                    "preStop": {
                      "exec": {
                        "command": [
                          "sleep",
                          "30"
                        ]
                      }
                    }
                  },
                  "image": "example/job:7",
                  "imagePullPolicy": "IfNotPresent",
                  "envFrom": [
                    {
                      "configMapRef": {
                        "name": "shared"
                      }
                    }
                  ],
                  "volumeMounts": [
                    {
                      "name": "jm-scratch",
                      "mountPath": "/scratch",
                      "readOnly": false
                    },
                    {
                      "name": "spillway-exchange",
                      "mountPath": "/opt/spillway/exchange"
                    },
                    {
                      "name": "flink-config",
                      "mountPath": "/opt/spillway/conf",
                      "readOnly": true
                    },
                    {
                      "name": "hadoop-config",
                      "mountPath": "/etc/hadoop",
                      "readOnly": true
                    },
                    {
                      "name": "gcp-service-account",
                      "mountPath": "/etc/gcp/",
                      "readOnly": true
                    },
                    {
                      "name": "spillway-config",
                      "mountPath": "/opt/spillway/merged-conf",
                      "readOnly": true
                    }
                  ],
                  "terminationMessagePolicy": "FallbackToLogsOnError"
                },
                {
                  "name": "jm-shipper",
                  "image": "example/jm-shipper:1",
                  "env": [
                    {
                      "name": "HADOOP_CONF_DIR",
                      "value": "/etc/hadoop"
                    },
                    {
                      "name": "GOOGLE_APPLICATION_CREDENTIALS",
                      "value": "/etc/gcp/key.json"
                    },
                    {
                      "name": "OWN",
                      "value": "jm-shipper"
                    }
                  ],
                  "volumeMounts": [
                    {
                      "name": "flink-config",
                      "mountPath": "/opt/spillway/conf",
                      "readOnly": true
                    },
                    {
                      "name": "hadoop-config",
                      "mountPath": "/etc/hadoop",
                      "readOnly": true
                    },
                    {
                      "name": "gcp-service-account",
                      "mountPath": "/etc/gcp/",
                      "readOnly": true
                    }
                  ]
                },
                {
                  "name": "spillway-bridge",
                  "image": "example/job:7",
                  "imagePullPolicy": "IfNotPresent",
                  "args": [
                    "bash",
                    "-c",
                    "trap 'exit 0' TERM; until [[ -e $$0/run.sh ]]; do sleep 0.1; done; exec bash \"$$0/run.sh\"",
                    "/opt/spillway/bridge"
                  ],
                  "env": [
                    {
                      "name": "HADOOP_CONF_DIR",
                      "value": "/etc/hadoop"
                    },
                    {
                      "name": "GOOGLE_APPLICATION_CREDENTIALS",
                      "value": "/etc/gcp/key.json"
                    },
                    {
                      "name": "REGION",
                      "value": "north"
                    },
                    {
                      "name": "TOKEN",
                      "valueFrom": {
                        "secretKeyRef": {
                          "name": "vault",
                          "key": "key"
                        }
                      }
                    }
                  ],
                  "envFrom": [
                    {
                      "configMapRef": {
                        "name": "shared"
                      }
                    }
                  ],
                  "volumeMounts": [
                    {
                      "name": "jm-scratch",
                      "mountPath": "/scratch",
                      "readOnly": false
                    },
                    {
                      "name": "spillway-bridge",
                      "mountPath": "/opt/spillway/bridge"
                    },
                    {
                      "name": "flink-config",
                      "mountPath": "/opt/spillway/conf",
                      "readOnly": true
                    },
                    {
                      "name": "hadoop-config",
                      "mountPath": "/etc/hadoop",
                      "readOnly": true
                    },
                    {
                      "name": "gcp-service-account",
                      "mountPath": "/etc/gcp/",
                      "readOnly": true
                    }
                  ],
                  "resources": {
                    "requests": {
                      "cpu": "50m",
                      "memory": "160Mi"
                    },
                    "limits": {
                      "cpu": "1",
                      "memory": "384Mi"
                    }
                  },
                  "lifecycle": {
                    "preStop": {
                      "exec": {
                        "command": [
                          "sleep",
                          "30"
                        ]
                      }
                    }
                  },
                  "terminationMessagePolicy": "FallbackToLogsOnError"
                },
                {
                  "name": "spillway-guard",
                  "image": "spillway:0.1.0",
                  "imagePullPolicy": "IfNotPresent",
                  "args": [
                    "pod",
                    "guard",
                    "/opt/spillway/conf",
                    "8082"
                  ],
                  "resources": {
                    "requests": {
                      "cpu": "10m",
                      "memory": "64Mi"
                    },
                    "limits": {
                      "cpu": "1",
                      "memory": "256Mi"
                    }
                  },
                  "securityContext": {
                    "allowPrivilegeEscalation": false,
                    "readOnlyRootFilesystem": true,
                    "capabilities": {
                      "drop": [
                        "ALL"
                      ]
                    }
                  },
                  "terminationMessagePolicy": "FallbackToLogsOnError",
                  "env": [
                    {
                      "name": "HADOOP_CONF_DIR",
                      "value": "/etc/hadoop"
                    },
                    {
                      "name": "GOOGLE_APPLICATION_CREDENTIALS",
                      "value": "/etc/gcp/key.json"
                    },
                    {
                      "name": "REGION",
                      "value": "north"
                    },
                    {
                      "name": "TOKEN",
                      "valueFrom": {
                        "secretKeyRef": {
                          "name": "vault",
                          "key": "key"
                        }
                      }
                    },
                    {
                      "name": "NODE_OPTIONS",
                      "value": "--max-semi-space-size=1 --max-old-space-size=128"
                    },
                    {
                      "name": "UV_THREADPOOL_SIZE",
                      "value": "16"
                    },
                    {
                      "name": "SPILLWAY_ORDER",
                      "value": "{\"uid\":\"\",\"isHighlyAvailable\":false,\"archive\":\"s3://state/checkpoints/spillway/data/flinkcluster/wc/ends\",\"savepoints\":\"s3://state/own-savepoints\",\"store\":\"s3://state/checkpoints/spillway/data/flinkcluster/wc\",\"launch\":1,\"jobId\":\"2bc706fe3c6f946d78b3aee4cc4a299b\",\"origin\":{\"type\":\"First\",\"path\":\"s3://state/savepoint-1\",\"request\":\"9f00fcce8ac3\",\"since\":1},\"used\":[],\"isRecovery\":false,\"leaseMs\":60000}"
                    },
                    {
                      "name": "SPILLWAY_BRIDGE",
                      "value": "/opt/spillway/bridge"
                    }
                  ],
                  "envFrom": [
                    {
                      "configMapRef": {
                        "name": "shared"
                      }
                    }
                  ],
                  "volumeMounts": [
                    {
                      "name": "jm-scratch",
                      "mountPath": "/scratch",
                      "readOnly": false
                    },
                    {
                      "name": "spillway-bridge",
                      "mountPath": "/opt/spillway/bridge"
                    },
                    {
                      "name": "spillway-exchange",
                      "mountPath": "/opt/spillway/exchange"
                    },
                    {
                      "name": "flink-config",
                      "mountPath": "/opt/spillway/conf",
                      "readOnly": true
                    },
                    {
                      "name": "hadoop-config",
                      "mountPath": "/etc/hadoop",
                      "readOnly": true
                    },
                    {
                      "name": "gcp-service-account",
                      "mountPath": "/etc/gcp/",
                      "readOnly": true
                    }
                  ],
                  "lifecycle": {
                    "preStop": {
                      "exec": {
                        "command": [
                          "sleep",
                          "30"
                        ]
                      }
                    }
                  }
                }
              ],
              "volumes": [
                {
                  "name": "jm-scratch"
                },
                {
                  "name": "jm-cache",
                  "emptyDir": {
                    "sizeLimit": "1024Mi"
                  }
                },
                {
                  "name": "flink-config",
                  "projected": {
                    "defaultMode": 493,
                    "sources": [
                      {
                        "configMap": {
                          "name": "wc-configmap",
                          "items": [
                            {
                              "key": "log4j-console.properties",
                              "path": "log4j-console.properties"
                            },
                            {
                              "key": "log4j-cli.properties",
                              "path": "log4j-cli.properties"
                            },
                            {
                              "key": "logback-console.xml",
                              "path": "logback-console.xml"
                            },
                            {
                              "key": "log4j-session.properties",
                              "path": "log4j-session.properties"
                            },
                            {
                              "key": "jobmanager-pod-template.yaml",
                              "path": "jobmanager-pod-template.yaml"
                            },
                            {
                              "key": "taskmanager-pod-template.yaml",
                              "path": "taskmanager-pod-template.yaml"
                            },
                            {
                              "key": "extra.properties",
                              "path": "extra.properties"
                            },
                            {
                              "key": "guarded-start.sh",
                              "path": "guarded-start.sh"
                            },
                            {
                              "key": "expand-config.sh",
                              "path": "expand-config.sh"
                            },
                            {
                              "key": "merge-config.sh",
                              "path": "merge-config.sh"
                            }
                          ]
                        }
                      },
                      {
                        "secret": {
                          "name": "wc-4b78673477-1",
                          "items": [
                            {
                              "key": "config.yaml",
                              "path": "config.yaml"
                            },
                            {
                              "key": "additions.config.yaml",
                              "path": "additions/config.yaml"
                            }
                          ]
                        }
                      }
                    ]
                  }
                },
                {
                  "name": "hadoop-config",
                  "configMap": {
                    "name": "hadoop"
                  }
                },
                {
                  "name": "gcp-service-account",
                  "secret": {
                    "secretName": "gcp"
                  }
                },
                {
                  "name": "spillway-exchange",
                  "emptyDir": {}
                },
                {
                  "name": "spillway-bridge",
                  "emptyDir": {
                    "medium": "Memory"
                  }
                },
                {
                  "name": "spillway-config",
                  "emptyDir": {
                    "medium": "Memory"
                  }
                }
              ],
              "terminationGracePeriodSeconds": 60
            }
          }
        log4j-cli.properties: |
          rootLogger.level = INFO
          rootLogger.appenderRef.console.ref = console
          appender.console.name = console
          appender.console.type = Console
          appender.console.layout.type = PatternLayout
          appender.console.layout.pattern = %d{ISO8601} %-5p %c - %m%n
        log4j-console.properties: |
          rootLogger.level=WARN
        log4j-session.properties: |
          rootLogger.level = INFO
          rootLogger.appenderRef.console.ref = console
          appender.console.name = console
          appender.console.type = Console
          appender.console.layout.type = PatternLayout
          appender.console.layout.pattern = %d{ISO8601} %-5p %c - %m%n
        logback-console.xml: |
          <configuration>
            <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
              <encoder><pattern>%d{ISO8601} %-5p %c - %m%n</pattern></encoder>
            </appender>
            <root level="INFO"><appender-ref ref="console"/></root>
          </configuration>
        merge-config.sh: |
          #!/usr/bin/env bash
          # Adds the secret properties to the configuration that Flink's client wrote, in whichever format it chose.
          set -e
          shopt -s nullglob
          cd /opt/spillway/conf
          for file in log*; do cat "$file" >"/opt/spillway/merged-conf/$file"; done
          cd additions
          for file in *; do
            [[ -e /opt/flink/conf/$file ]] || continue
            { cat "/opt/flink/conf/$file"; echo; cat "$file"; } >"/opt/spillway/merged-conf/$file"
          done
        taskmanager-pod-template.yaml: |-
          {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {
              "labels": {
                "team": "tm"
              },
              "annotations": {
                "example.com/note": "tm naïve \"text\" $(HOME)"
              }
            },
            "spec": {
              "imagePullSecrets": [
                {
                  "name": "pull"
                }
              ],
              "securityContext": {
                "runAsUser": 9999,
                "supplementalGroups": [
                  2
                ]
              },
              "nodeSelector": {
                "pool": "tm"
              },
              "tolerations": [
                {
                  "key": "tm",
                  "operator": "Exists",
                  "effect": "NoSchedule"
                }
              ],
              "affinity": {
                "nodeAffinity": {
                  "preferredDuringSchedulingIgnoredDuringExecution": [
                    {
                      "weight": 10,
                      "preference": {
                        "matchExpressions": [
                          {
                            "key": "disk",
                            "operator": "In",
                            "values": [
                              "tm"
                            ]
                          }
                        ]
                      }
                    }
                  ]
                },
                "podAntiAffinity": {
                  "requiredDuringSchedulingIgnoredDuringExecution": [
                    {
                      "topologyKey": "zone",
                      "labelSelector": {
                        "matchLabels": {
                          "role": "tm"
                        }
                      }
                    }
                  ]
                }
              },
              "hostAliases": [
                {
                  "ip": "192.0.2.7",
                  "hostnames": [
                    "tm"
                  ]
                }
              ],
              "initContainers": [
                {
                  "name": "spillway-config",
                  "image": "example/job:7",
                  "imagePullPolicy": "IfNotPresent",
                  "command": [
                    "bash",
                    "/opt/spillway/conf/merge-config.sh"
                  ],
                  "resources": {
                    "requests": {
                      "cpu": "100m",
                      "memory": "64Mi"
                    },
                    "limits": {
                      "cpu": "100m",
                      "memory": "64Mi"
                    }
                  },
                  "volumeMounts": [
                    {
                      "name": "flink-config-volume",
                      "mountPath": "/opt/flink/conf",
                      "readOnly": true
                    },
                    {
                      "name": "flink-config",
                      "mountPath": "/opt/spillway/conf",
                      "readOnly": true
                    },
                    {
                      "name": "spillway-config",
                      "mountPath": "/opt/spillway/merged-conf"
                    }
                  ],
                  "terminationMessagePolicy": "FallbackToLogsOnError"
                },
                {
                  "name": "tm-init",
                  "image": "example/tm-init:1",
                  "env": [
                    {
                      "name": "HADOOP_CONF_DIR",
                      "value": "/etc/hadoop"
                    },
                    {
                      "name": "GOOGLE_APPLICATION_CREDENTIALS",
                      "value": "/etc/gcp/key.json"
                    },
                    {
                      "name": "REGION",
                      "value": "north"
                    },
                    {
                      "name": "TOKEN",
                      "valueFrom": {
                        "secretKeyRef": {
                          "name": "vault",
                          "key": "key"
                        }
                      }
                    },
                    {
                      "name": "OWN",
                      "value": "tm-init"
                    }
                  ],
                  "volumeMounts": [
                    {
                      "name": "flink-config",
                      "mountPath": "/opt/spillway/conf",
                      "readOnly": true
                    },
                    {
                      "name": "hadoop-config",
                      "mountPath": "/etc/hadoop",
                      "readOnly": true
                    },
                    {
                      "name": "gcp-service-account",
                      "mountPath": "/etc/gcp/",
                      "readOnly": true
                    }
                  ]
                }
              ],
              "containers": [
                {
                  "name": "flink-main-container",
                  "ports": [
                    {
                      "name": "tm-metrics",
                      "containerPort": 9249,
                      "protocol": "TCP"
                    }
                  ],
                  "resources": {
                    "requests": {
                      "cpu": 0.5,
                      "memory": "3072Mi"
                    },
                    "limits": {
                      "cpu": "4.0",
                      "memory": "3072Mi"
                    }
                  },
                  "env": [
                    {
                      "name": "HADOOP_CONF_DIR",
                      "value": "/etc/hadoop"
                    },
                    {
                      "name": "GOOGLE_APPLICATION_CREDENTIALS",
                      "value": "/etc/gcp/key.json"
                    },
                    {
                      "name": "REGION",
                      "value": "north"
                    },
                    {
                      "name": "TOKEN",
                      "valueFrom": {
                        "secretKeyRef": {
                          "name": "vault",
                          "key": "key"
                        }
                      }
                    },
                    {
                      "name": "SPILLWAY_CONF_COPY",
                      "value": "/dev/shm/spillway-conf-flink-main-container"
                    },
                    {
                      "name": "BASH_ENV",
                      "value": "/opt/spillway/conf/expand-config.sh"
                    },
                    {
                      "name": "FLINK_CONF_DIR",
                      "value": "/opt/spillway/merged-conf"
                    }
                  ],
                  "startupProbe": {
                    "tcpSocket": {
                      "port": 7122
                    },
                    "timeoutSeconds": 10,
                    "periodSeconds": 2,
                    "failureThreshold": 1200
                  },
                  "livenessProbe": {
                    "tcpSocket": {
                      "port": 7122
                    },
                    "initialDelaySeconds": 5,
                    "timeoutSeconds": 10,
                    "periodSeconds": 30,
                    "failureThreshold": 5
                  },
                  "readinessProbe": {
                    "initialDelaySeconds": 5,
                    "timeoutSeconds": 10,
                    "periodSeconds": 5,
                    "failureThreshold": 60,
                    "exec": {
                      "command": [
                        "tm"
                      ]
                    }
                  },
                  "lifecycle": {
                    "preStop": {
                      "exec": {
                        "command": [
                          "sleep",
                          "30"
                        ]
                      }
                    }
                  },
                  "image": "example/job:7",
                  "imagePullPolicy": "IfNotPresent",
                  "envFrom": [
                    {
                      "configMapRef": {
                        "name": "shared"
                      }
                    }
                  ],
                  "volumeMounts": [
                    {
                      "name": "tm-scratch",
                      "mountPath": "/scratch",
                      "readOnly": false
                    },
                    {
                      "name": "flink-config",
                      "mountPath": "/opt/spillway/conf",
                      "readOnly": true
                    },
                    {
                      "name": "hadoop-config",
                      "mountPath": "/etc/hadoop",
                      "readOnly": true
                    },
                    {
                      "name": "gcp-service-account",
                      "mountPath": "/etc/gcp/",
                      "readOnly": true
                    },
                    {
                      "name": "spillway-config",
                      "mountPath": "/opt/spillway/merged-conf",
                      "readOnly": true
                    }
                  ],
                  "terminationMessagePolicy": "FallbackToLogsOnError"
                },
                {
                  "name": "tm-shipper",
                  "image": "example/tm-shipper:1",
                  "env": [
                    {
                      "name": "HADOOP_CONF_DIR",
                      "value": "/etc/hadoop"
                    },
                    {
                      "name": "GOOGLE_APPLICATION_CREDENTIALS",
                      "value": "/etc/gcp/key.json"
                    },
                    {
                      "name": "OWN",
                      "value": "tm-shipper"
                    }
                  ],
                  "volumeMounts": [
                    {
                      "name": "flink-config",
                      "mountPath": "/opt/spillway/conf",
                      "readOnly": true
                    },
                    {
                      "name": "hadoop-config",
                      "mountPath": "/etc/hadoop",
                      "readOnly": true
                    },
                    {
                      "name": "gcp-service-account",
                      "mountPath": "/etc/gcp/",
                      "readOnly": true
                    }
                  ]
                }
              ],
              "volumes": [
                {
                  "name": "tm-scratch"
                },
                {
                  "name": "tm-cache",
                  "emptyDir": {
                    "sizeLimit": "1024Mi"
                  }
                },
                {
                  "name": "flink-config",
                  "projected": {
                    "defaultMode": 493,
                    "sources": [
                      {
                        "configMap": {
                          "name": "wc-configmap",
                          "items": [
                            {
                              "key": "log4j-console.properties",
                              "path": "log4j-console.properties"
                            },
                            {
                              "key": "log4j-cli.properties",
                              "path": "log4j-cli.properties"
                            },
                            {
                              "key": "logback-console.xml",
                              "path": "logback-console.xml"
                            },
                            {
                              "key": "log4j-session.properties",
                              "path": "log4j-session.properties"
                            },
                            {
                              "key": "jobmanager-pod-template.yaml",
                              "path": "jobmanager-pod-template.yaml"
                            },
                            {
                              "key": "taskmanager-pod-template.yaml",
                              "path": "taskmanager-pod-template.yaml"
                            },
                            {
                              "key": "extra.properties",
                              "path": "extra.properties"
                            },
                            {
                              "key": "guarded-start.sh",
                              "path": "guarded-start.sh"
                            },
                            {
                              "key": "expand-config.sh",
                              "path": "expand-config.sh"
                            },
                            {
                              "key": "merge-config.sh",
                              "path": "merge-config.sh"
                            }
                          ]
                        }
                      },
                      {
                        "secret": {
                          "name": "wc-4b78673477-1",
                          "items": [
                            {
                              "key": "config.yaml",
                              "path": "config.yaml"
                            },
                            {
                              "key": "additions.config.yaml",
                              "path": "additions/config.yaml"
                            }
                          ]
                        }
                      }
                    ]
                  }
                },
                {
                  "name": "hadoop-config",
                  "configMap": {
                    "name": "hadoop"
                  }
                },
                {
                  "name": "gcp-service-account",
                  "secret": {
                    "secretName": "gcp"
                  }
                },
                {
                  "name": "spillway-config",
                  "emptyDir": {
                    "medium": "Memory"
                  }
                }
              ],
              "terminationGracePeriodSeconds": 60
            }
          }
      kind: ConfigMap
      metadata:
        labels: &a41
          app: flink
          cluster: wc
          flinkoperator.k8s.io/revision-name: wc-4b78673477
          spillway.dev/launch: 2bc706fe3c6f946d78b3aee4cc4a299b
          spillway.dev/owner-kind: FlinkCluster
        name: wc-configmap
        namespace: data
    - apiVersion: v1
      data: {2bc706fe3c6f946d78b3aee4cc4a299b: granted}
      kind: ConfigMap
      metadata: {labels: *a41, name: wc-launch-permit, namespace: data}
    - *a42
    - apiVersion: batch/v1
      kind: Job
      metadata: {labels: *a41, name: wc-native-per-job-cluster-job, namespace: data}
      spec:
        backoffLimit: 0
        template:
          metadata: {labels: *a41}
          spec:
            containers:
              - args:
                  - /opt/flink/bin/flink
                  - run-application
                  - --target
                  - kubernetes-application
                  - -D$internal.pipeline.job-id=2bc706fe3c6f946d78b3aee4cc4a299b
                  - --class
                  - example.Main
                  - -C
                  - file:///opt/extra.jar
                  - --allowNonRestoredState
                  - --parallelism
                  - "3"
                  - local:///opt/job.jar
                  - --region
                  - $(REGION)
                  - a b
                env: *a43
                envFrom: [{configMapRef: {name: shared}}]
                image: example/job:7
                imagePullPolicy: IfNotPresent
                name: main
                resources: {limits: {cpu: "2", memory: 1Gi}, requests: {cpu: 100m, memory: 256Mi}}
                terminationMessagePolicy: FallbackToLogsOnError
                volumeMounts:
                  - {mountPath: /opt/flink/conf, name: flink-config-volume, readOnly: true}
                  - {mountPath: /etc/gcp/, name: gcp-service-account-volume, readOnly: true}
            hostAliases: [{hostnames: [jm], ip: 192.0.2.7}]
            imagePullSecrets: [{name: pull}]
            nodeSelector: {pool: jm}
            restartPolicy: Never
            securityContext: {runAsUser: 9999, supplementalGroups: [2]}
            serviceAccountName: native
            tolerations: [{effect: NoSchedule, key: jm, operator: Exists}]
            volumes: [{configMap: {name: wc-configmap}, name: flink-config-volume}, {name: gcp-service-account-volume, secret: {secretName: gcp}}]
    - *a20
    - *a44
  findings:
    - "ignored spec.taskManager.replicas: in the native modes Flink starts the TaskManagers that its jobs need; remove the field"
    - "ignored spec.job.resources: Application mode has no submitter pod; use spec.jobManager.resources"
    - "ignored spec.job.volumes: Application mode has no submitter pod; use spec.jobManager.volumes"
    - "ignored spec.job.volumeMounts: Application mode has no submitter pod; use spec.jobManager.volumeMounts"
    - "ignored spec.job.initContainers: Application mode has no submitter pod; use spec.jobManager.initContainers"
    - "ignored spec.job.podAnnotations: Application mode has no submitter pod; use spec.jobManager.podAnnotations"
    - "ignored spec.job.podLabels: Application mode has no submitter pod; use spec.jobManager.podLabels"
    - "ignored spec.job.securityContext: Application mode has no submitter pod; use spec.jobManager.securityContext"
    - "ignored spec.job.nodeSelector: Application mode has no submitter pod; use spec.jobManager.nodeSelector"
    - "ignored spec.job.tolerations: Application mode has no submitter pod; use spec.jobManager.tolerations"
    - "ignored spec.job.affinity: Application mode has no submitter pod; use spec.jobManager.affinity"
    - "ignored spec.job.hostAliases: Application mode has no submitter pod; use spec.jobManager.hostAliases"
    - "ignored spec.job.noLoggingToStdout: Flink 1.10 and later have no such switch; use spec.logConfig"
session:
  children:
    - NetworkPolicy/wc-flink-ports 4b2f2f7f41e7
    - ConfigMap/wc-configmap 9fb423f18acf
    - Service/wc-jobmanager 47603cfbe71f
    - Service/wc-taskmanager 7f76750f6916
    - StatefulSet/wc-jobmanager 9fa948c8f03c
    - StatefulSet/wc-taskmanager 006ccc1230c6
  findings: []
stored-session:
  children:
    - NetworkPolicy/wc-flink-ports 4965a74033d2
    - ConfigMap/wc-configmap 784df92b6405
    - Service/wc-jobmanager 47603cfbe71f
    - Service/wc-taskmanager 7f76750f6916
    - StatefulSet/wc-jobmanager 26faf4539cec
    - StatefulSet/wc-taskmanager f57e93d99ff6
  findings: []
detached:
  children:
    - NetworkPolicy/wc-flink-ports 4b2f2f7f41e7
    - ConfigMap/wc-configmap 552a5fc63162
    - Service/wc-jobmanager 47603cfbe71f
    - Service/wc-taskmanager 7f76750f6916
    - StatefulSet/wc-jobmanager 674de793460b
    - StatefulSet/wc-taskmanager e79bbc5749f0
    - Job/wc-job-submitter 79f8572e835c
  findings: []
application:
  children:
    - NetworkPolicy/wc-flink-ports 4b2f2f7f41e7
    - ConfigMap/wc-configmap 4cb0454ebd34
    - ConfigMap/wc-launch-permit 40aceeb71a47
    - Service/wc-jobmanager 47603cfbe71f
    - Service/wc-taskmanager 7f76750f6916
    - StatefulSet/wc-jobmanager ac877e99d944
    - StatefulSet/wc-taskmanager 530dceeea1cd
  findings: []
unguarded-detached: &a45
  children:
    - NetworkPolicy/wc-flink-ports 4b2f2f7f41e7
    - ConfigMap/wc-configmap c3d411e170b0
    - Service/wc-jobmanager 47603cfbe71f
    - Service/wc-taskmanager 7f76750f6916
    - StatefulSet/wc-jobmanager b44ff4d29528
    - StatefulSet/wc-taskmanager d8c0cc78f2cb
    - Job/wc-job-submitter 3274cec18212
  findings: []
unguarded-application:
  children:
    - NetworkPolicy/wc-flink-ports 4b2f2f7f41e7
    - ConfigMap/wc-configmap d6835047469a
    - ConfigMap/wc-launch-permit ad31b90a500b
    - Service/wc-jobmanager 47603cfbe71f
    - Service/wc-taskmanager 7f76750f6916
    - StatefulSet/wc-jobmanager cd8974f6e60c
    - StatefulSet/wc-taskmanager 5a6d6f646bdc
  findings:
    - "warning spec.job.parallelism: the job needs 4 slots, and the TaskManagers have 3, so it cannot start; raise spec.taskManager.replicas to 4, raise taskmanager.numberOfTaskSlots, or lower the parallelism"
old-flink:
  children:
    - NetworkPolicy/wc-flink-ports 4b2f2f7f41e7
    - ConfigMap/wc-configmap 51a220948a2a
    - Service/wc-jobmanager 26070ef03c2e
    - Service/wc-taskmanager 7f76750f6916
    - PodGroup/flink-wc e390487b865e
    - StatefulSet/wc-jobmanager cf9b5b625815
    - StatefulSet/wc-taskmanager 298da5d16022
    - Job/wc-job-submitter 59d7fc193a8d
  findings:
    - "warning spec.image.name: Flink 1.14 runs, but state is only guaranteed from 1.15; upgrade Flink"
    - "ignored spec.jobManager.memoryOffHeapRatio: Flink 1.14 divides its memory itself; use memoryProcessRatio"
    - "ignored spec.jobManager.memoryOffHeapMin: Flink 1.14 divides its memory itself; use memoryProcessRatio"
flink-2:
  children:
    - NetworkPolicy/wc-flink-ports 4b2f2f7f41e7
    - ConfigMap/wc-configmap aa135e523f5a
    - ConfigMap/wc-launch-permit f81fdf0d7ac5
    - Service/wc-jobmanager 47603cfbe71f
    - Service/wc-taskmanager 7f76750f6916
    - StatefulSet/wc-jobmanager 86c01fb7a49c
    - StatefulSet/wc-taskmanager 7e28cef0b1cb
  findings: []
python:
  children:
    - NetworkPolicy/wc-flink-ports 4b2f2f7f41e7
    - ConfigMap/wc-configmap 2c2108631234
    - Service/wc-jobmanager 47603cfbe71f
    - Service/wc-taskmanager 7f76750f6916
    - StatefulSet/wc-jobmanager 89a641411e39
    - StatefulSet/wc-taskmanager d5f756a972ea
    - Job/wc-job-submitter edab43492c84
  findings: []
python-module:
  children:
    - NetworkPolicy/wc-flink-ports 4b2f2f7f41e7
    - ConfigMap/wc-configmap 0d4cb71c1269
    - ConfigMap/wc-launch-permit 65073c1397cc
    - Service/wc-jobmanager 47603cfbe71f
    - Service/wc-taskmanager 7f76750f6916
    - StatefulSet/wc-jobmanager 8c74f1dcc3de
    - StatefulSet/wc-taskmanager 272b2c4c3fee
  findings: []
store-jar:
  children:
    - NetworkPolicy/wc-flink-ports 4b2f2f7f41e7
    - ConfigMap/wc-configmap f57257714883
    - ConfigMap/wc-launch-permit 44ba1a18fb45
    - Service/wc-jobmanager 47603cfbe71f
    - Service/wc-taskmanager 7f76750f6916
    - StatefulSet/wc-jobmanager 2e99a8b132cc
    - StatefulSet/wc-taskmanager 4d3618237f27
  findings: []
oci-detached:
  children:
    - NetworkPolicy/wc-flink-ports 4965a74033d2
    - ConfigMap/wc-configmap 059c63baabb4
    - Service/wc-jobmanager 47603cfbe71f
    - Service/wc-taskmanager 7f76750f6916
    - StatefulSet/wc-jobmanager d6064677beec
    - StatefulSet/wc-taskmanager 69cf943ec542
    - Job/wc-job-submitter b895c283beb8
  findings: []
deployment:
  children:
    - NetworkPolicy/wc-flink-ports a50416440ab0
    - ConfigMap/wc-configmap 8de270b6475f
    - Service/wc-jobmanager fbb40a1ff55e
    - Service/wc-taskmanager 7f76750f6916
    - StatefulSet/wc-jobmanager d20f5f43e555
    - Deployment/wc-taskmanager 1a388cbe32fb
    - Ingress/wc-jobmanager 883d5a937148
  findings: []
high-availability:
  children:
    - NetworkPolicy/wc-flink-ports a50416440ab0
    - ConfigMap/wc-configmap 71e11e400794
    - ConfigMap/wc-launch-permit c7df70a84cdc
    - Service/wc-jobmanager f60ef4661fc0
    - Service/wc-taskmanager 7f76750f6916
    - StatefulSet/wc-jobmanager 9dcd87e97f4a
    - StatefulSet/wc-taskmanager 30c69ab966fc
  findings: []
on-volume:
  children:
    - NetworkPolicy/wc-flink-ports 4b2f2f7f41e7
    - ConfigMap/wc-configmap ad4266635b59
    - Service/wc-jobmanager 47603cfbe71f
    - Service/wc-taskmanager 7f76750f6916
    - StatefulSet/wc-jobmanager 7912f55327ae
    - StatefulSet/wc-taskmanager b7afa0c0ab82
    - Job/wc-job-submitter b2cc2553dce9
  findings: []
on-gcs:
  children:
    - NetworkPolicy/wc-flink-ports 4b2f2f7f41e7
    - ConfigMap/wc-configmap ff74c3bd8dd4
    - ConfigMap/wc-launch-permit 9ee3d67a47d9
    - Service/wc-jobmanager 47603cfbe71f
    - Service/wc-taskmanager 7f76750f6916
    - StatefulSet/wc-jobmanager dc2f4ac92ed8
    - StatefulSet/wc-taskmanager 8600e1a2e8d0
  findings: []
on-hdfs:
  children:
    - NetworkPolicy/wc-flink-ports 4b2f2f7f41e7
    - ConfigMap/wc-configmap 8b3402f6624e
    - Service/wc-jobmanager 47603cfbe71f
    - Service/wc-taskmanager 7f76750f6916
    - StatefulSet/wc-jobmanager 3ff1cb45b3f4
    - StatefulSet/wc-taskmanager 89acb4c7b5f7
    - Job/wc-job-submitter b21ebabe8652
  findings: []
on-azure:
  children:
    - NetworkPolicy/wc-flink-ports 4965a74033d2
    - ConfigMap/wc-configmap 4359c21417c2
    - Service/wc-jobmanager 47603cfbe71f
    - Service/wc-taskmanager 7f76750f6916
    - StatefulSet/wc-jobmanager 30baafb586f1
    - StatefulSet/wc-taskmanager cee73b69145d
  findings: []
inline-secrets:
  children:
    - NetworkPolicy/wc-flink-ports 4b2f2f7f41e7
    - ConfigMap/wc-configmap 56011f9387b9
    - Service/wc-jobmanager 47603cfbe71f
    - Service/wc-taskmanager 7f76750f6916
    - StatefulSet/wc-jobmanager c15a199baed1
    - StatefulSet/wc-taskmanager 2148401c8573
    - Job/wc-job-submitter 09be86f0303a
  findings: []
cancelled: *a45
native-session:
  children:
    - NetworkPolicy/wc-flink-ports 4b2f2f7f41e7
    - ConfigMap/wc-configmap 5176dca56f92
    - Service/wc-jobmanager a60420581963
    - Job/wc-native-session-cluster-job d14c981f5a47
  findings: []
native-job:
  children:
    - NetworkPolicy/wc-flink-ports 4b2f2f7f41e7
    - ConfigMap/wc-configmap 581380f4423c
    - ConfigMap/wc-launch-permit 8ace9785b0b8
    - Service/wc-jobmanager a60420581963
    - Job/wc-native-per-job-cluster-job 0d4b5434b9e8
  findings: []
two-modes:
  children:
    - NetworkPolicy/wc-flink-ports 4b2f2f7f41e7
    - ConfigMap/wc-configmap 4a74b3e2c2f4
    - ConfigMap/wc-launch-permit dbd74b094b1e
    - Service/wc-jobmanager a60420581963
    - Job/wc-native-per-job-cluster-job 49b0e7659519
  findings:
    - "ignored spec.nativeSessionClusterJob: nativeJobClusterJob replaces it; keep one of them"
    - "ignored spec.job.jarFile: nativeJobClusterJob.jarFile replaces it"
no-program:
  findings:
    - "warning spec.image.name: the tag names no Flink version, so 1.20 or later is assumed; set spec.flinkVersion"
    - "invalid spec.job: there is nothing to run; set jarFile, pyFile or pyModule, or use mode Application"
    - "invalid spec.job.restart.savepoint: it goes with from: Savepoint; set both, or neither"
    - "ignored spec.job.autoSavepointSeconds: there is nowhere to put savepoints; set spec.job.savepointsDir"
clashes:
  findings:
    - 'ignored spec.flinkProperties["rest.port"]: Spillway sets this to 8081; use spec.jobManager.ports'
    - 'ignored spec.flinkProperties["jobmanager.rpc.address"]: Spillway sets this to wc-jobmanager'
    - 'invalid spec.flinkProperties["taskmanager.numberOfTaskSlots"]: it must be a whole number, at least 1'
    - "invalid spec.podDisruptionBudget: it has both minAvailable and maxUnavailable; keep one of them"
    - "invalid spec.taskManager.horizontalPodAutoscaler.minReplicas: it is above maxReplicas; lower it"
    - "invalid spec.jobManager.replicas: more than one JobManager needs high-availability.type in spec.flinkProperties; set that, or use 1"
    - "invalid spec.jobManager.volumes[0].name: the pod already has a volume named flink-config-volume; choose another name"
    - "invalid spec.jobManager.volumeMounts[0].name: there is no volume named absent; add it to spec.jobManager.volumes"
    - "invalid spec.jobManager.volumeMounts[0].mountPath: flink-config-volume is mounted there; choose another path (configuration files go in spec.logConfig)"
    - "invalid spec.jobManager.sidecars[0].name: the pod already has a container named jobmanager; choose another name"
    - "invalid spec.jobManager.resources.requests.memory: the request is above the limit; lower it, or raise the limit"
    - "ignored spec.jobManager.podLabels.cluster: Services select pods by this label, so Spillway sets it; use another key"
    - "invalid spec.jobManager.ports.ui: port 8081 is used twice in spec.jobManager; choose another number"
    - "invalid spec.jobManager.extraPorts[0]: port 6124 is used twice in spec.jobManager; choose another number"
    - "invalid spec.jobManager.extraPorts[0]: the port name ui is used twice in spec.jobManager; choose another name"
    - "warning spec.jobManager.resources: Flink's process gets 80 MiB, and does not start in less than 577; raise the memory or memoryProcessRatio, or shrink the parts with jobmanager.memory.* properties"
    - "invalid spec.taskManager.initContainers[1].name: the pod already has a container named a; choose another name"
    - "warning spec.job.parallelism: the job needs 100 slots, and the TaskManagers have 3, so it cannot start; raise spec.taskManager.horizontalPodAutoscaler.maxReplicas to 100, raise taskmanager.numberOfTaskSlots, or lower the parallelism"
    - "invalid spec.job.volumeMounts[0].name: there is no volume named absent; add it to spec.job.volumes"
    - "warning spec.flinkProperties: no guard can read this job's checkpoints, so it stalls if its JobManager is lost, and if it is deleted and created again, it does not find its state; put execution.checkpointing.dir on an object store or HDFS, or on a volume that all pods mount (file://)"
