/**
 * Pieces of typical records, for deflate to refer to. This is part of format 2: with one character changed, no stored run
 * can be read. A field that is missing here only takes more room.
 */
export const DICTIONARY = [
  '"steps":[{"kind":"step","id":"","function":"salt.state","target":"","named":true,"waiting":false,"timed":true,"fix',
  'ed":true,"requires":[],"upcoming":[],"children":[{"kind":"orchestration","call":{"client":"runner","function":"sta',
  'te.orchestrate","link":"exact",{"result":"no_return","outcome":"never_answered","cause":"no_return","reason":"did ',
  'not answer"}{"result":"skip","outcome":"blocked","reason":"One or more requisite failed: "outcome":"would_change"}',
  '"dry":true,"states":[{"id":"","name":"","function":"file.managed","sls":"","order":1,"start":1,"end":1,"timed":tru',
  'e,"verdict":{"result":"failure","outcome":"failed","cause":"failed_state","reason":""}}]}]]}{"kind":"failed","coun',
  't":1,"nodes":[""],"steps":[]}],"neverRan":[]},"firstFailure":{"step":null,"state":"","cause":"failed_state","stder',
  'r":null,"stderrOmitted":false,"late":null,"result":"failure","tolerated":false,"count":1,"nodes":[""function":"sta',
  'te.highstate","function":"state.sls","origin":"salt-call","user":"root","outcome":"unchanged"},"events":[],"spanId',
  '":"{"jid":"20","kind":"job","name":"highstate","master":"salt","user":null,"node":null,"metadata":{},"dry":false,"',
  'gap":false,"status":"success","reason":null,"cause":null,"stoppedEarly":false,"stalledSince":null,"nested":[],"sta',
  'rtTime":1,"expectedEndTime":null,"currentStep":null,"nodeCounts":{"waiting":0,"running":0,"success":1,"failure":0,',
  '"skip":0,"no_return":0,"incomplete":0},"onlyNode":"","invented":[]}{"trace":{"root":{"jid":"","master":"salt","nam',
  'e":"highstate","dry":false},"traceId":"","tree":{"kind":"job","jid":"","name":"highstate","call":{"client":"minion',
  '","function":"state.apply","sls":"highstate","runsStates":true,"target":"","dry":false},"start":1,"verdict":{"resu',
  'lt":"success","outcome":"changed"},"events":[],"spanId":"","droppedEvents":0,"origin":"schedule","schedule":"highs',
  'tate","nodes":[],"children":[]}},"findings":{"outcome":{"nodes":[{"kind":"done","count":1,"nodes":[""],"steps":[]}',
  '],"neverRan":[]},"firstFailure":null,"failures":[],"rollback":null,"retries":[],"wouldChange":[],"criticalPath":[]',
  ',"criticalSteps":[{"step":"highstate","seconds":0.,"node":"","nodes":1,"states":[{"state":"","seconds":0.}],"waite',
  'dSeconds":0}],"stragglers":[],"differences":[]},"closedAt":0}{"row":{"node":"","status":"success","step":"highstat',
  'e","statesDone":1,"statesTotal":1,"lastState":null,"silent":false,"reason":null,"cause":null,"late":false,"notReac',
  'hed":false,"stoppedEarly":false,"rolledBack":false,"attempts":1,"dry":false,"waitingFor":null,"expected":false,"se',
  'gments":[{"step":"highstate","status":"success"}],"event":null,"startTime":1},"parts":[[0,0,{"node":"","start":1,"',
  'verdict":{"result":"success","outcome":"changed"},"counts":{"total":1,"changed":0,"failed":0,"blocked":0,"skipped"',
  ':0,"would_change":0},"states":[]}]]}',
].join('');
