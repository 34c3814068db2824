// The Apache Spark operator, for `spillway migrate`.
import { blocker, difference, type FormerOperator } from '../../contracts/former-operator.ts';
import { sparkClusterKind } from './cluster/index.ts';
import { SENTINEL_LABEL } from './names.ts';

export const apacheSparkOperator: FormerOperator = {
  name: 'apache-spark',
  title: 'the Apache Spark operator',
  images: ['spark-kubernetes-operator'],
  probeLabel: SENTINEL_LABEL,
  inspect: ({ kind }) =>
    kind === sparkClusterKind.resource.kind
      ? [
          difference(
            'an edit of sparkConf, sparkVersion or a template will replace the StatefulSet concerned',
          ),
        ]
      : [],
  nextSteps: [
    "Keep the drivers' service account, which the other operator's chart made, and set jobAccounts.spark.create=false.",
    'Carry over any settings from spark-operator.properties, which is in backup.json.',
  ],
  handBack: () => ({
    remarks: [
      blocker(
        'the Apache operator cannot take over what Spillway has run; let it finish, delete it, and apply it again afterwards',
      ),
    ],
  }),
};
