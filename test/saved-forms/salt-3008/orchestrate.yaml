data:
  salt:
    salt_|-announce_|-test.echo_|-function:
      __id__: announce
      __run_num__: 1
      __sls__: orch.failing
      __state_ran__: false
      changes: {}
      comment: 'One or more requisite failed: orch.failing.deploy'
      duration: 0.007
      name: test.echo
      result: false
      start_time: '04:51:07.022662'
    salt_|-deploy_|-deploy_|-state:
      __id__: deploy
      __jid__: '20261225045106026491'
      __run_num__: 0
      __sls__: orch.failing
      changes:
        out: highstate
        ret:
          web1:
            test_|-prepare_|-prepare_|-succeed_with_changes:
              __id__: prepare
              __run_num__: 0
              __sls__: app.flaky
              changes:
                testing:
                  new: Something pretended to change
                  old: Unchanged
              comment: Success!
              duration: 0.473
              name: prepare
              result: true
              start_time: '04:51:06.461083'
            test_|-smoke test_|-smoke test_|-succeed_without_changes:
              __id__: smoke test
              __run_num__: 2
              __sls__: app.flaky
              changes: {}
              comment: Success!
              duration: 0.324
              name: smoke test
              result: true
              start_time: '04:51:06.636464'
            test_|-start service_|-start service_|-succeed_with_changes:
              __id__: start service
              __run_num__: 1
              __sls__: app.flaky
              changes:
                testing:
                  new: Something pretended to change
                  old: Unchanged
              comment: Success!
              duration: 0.375
              name: start service
              result: true
              start_time: '04:51:06.545845'
          web2:
            test_|-prepare_|-prepare_|-succeed_with_changes:
              __id__: prepare
              __run_num__: 0
              __sls__: app.flaky
              changes:
                testing:
                  new: Something pretended to change
                  old: Unchanged
              comment: Success!
              duration: 0.51
              name: prepare
              result: true
              start_time: '13:51:06.705288'
            test_|-smoke test_|-smoke test_|-succeed_without_changes:
              __id__: smoke test
              __run_num__: 2
              __sls__: app.flaky
              __state_ran__: false
              changes: {}
              comment: 'One or more requisite failed: app.flaky.start service'
              duration: 0.018
              name: smoke test
              result: false
              start_time: '13:51:06.883095'
            test_|-start service_|-start service_|-fail_without_changes:
              __id__: start service
              __run_num__: 1
              __sls__: app.flaky
              changes: {}
              comment: port 8080 is in use
              duration: 0.82
              name: start service
              result: false
              start_time: '13:51:06.810053'
          web3:
            test_|-prepare_|-prepare_|-succeed_with_changes:
              __id__: prepare
              __run_num__: 0
              __sls__: app.flaky
              changes:
                testing:
                  new: Something pretended to change
                  old: Unchanged
              comment: Success!
              duration: 0.463
              name: prepare
              result: true
              start_time: '04:51:06.689014'
            test_|-smoke test_|-smoke test_|-succeed_without_changes:
              __id__: smoke test
              __run_num__: 2
              __sls__: app.flaky
              changes: {}
              comment: Success!
              duration: 0.359
              name: smoke test
              result: true
              start_time: '04:51:06.883483'
            test_|-start service_|-start service_|-succeed_with_changes:
              __id__: start service
              __run_num__: 1
              __sls__: app.flaky
              changes:
                testing:
                  new: Something pretended to change
                  old: Unchanged
              comment: Success!
              duration: 0.45
              name: start service
              result: true
              start_time: '04:51:06.782375'
      comment: 'Run failed on minions: web2'
      duration: 1065.468
      name: deploy
      result: false
      start_time: '04:51:05.956811'
    salt_|-roll back_|-state.orchestrate_|-runner:
      __id__: roll back
      __jid__: '20261225045107159467'
      __run_num__: 2
      __sls__: orch.failing
      changes:
        return:
          data:
            salt:
              salt_|-restore previous release_|-restore previous release_|-state:
                __id__: restore previous release
                __jid__: '20261225045107552386'
                __run_num__: 0
                __sls__: orch.rollback
                changes:
                  out: highstate
                  ret:
                    web1:
                      cmd_|-fetch release_|-sleep 0.4_|-run:
                        __id__: fetch release
                        __run_num__: 0
                        __sls__: app.install
                        changes:
                          pid: 501
                          retcode: 0
                          stderr: ''
                          stdout: ''
                        comment: Command "sleep 0.4" run
                        duration: 408.64
                        name: sleep 0.4
                        result: true
                        start_time: '04:51:08.196534'
                      test_|-check service_|-shop_|-succeed_without_changes:
                        __id__: check service
                        __run_num__: 2
                        __sls__: app.install
                        changes: {}
                        comment: Success!
                        duration: 0.367
                        name: shop
                        result: true
                        start_time: '04:51:08.832723'
                      test_|-write config_|-/etc/shop/app.conf_|-succeed_with_changes:
                        __id__: write config
                        __run_num__: 1
                        __sls__: app.install
                        changes:
                          testing:
                            new: Something pretended to change
                            old: Unchanged
                        comment: Success!
                        duration: 0.337
                        name: /etc/shop/app.conf
                        result: true
                        start_time: '04:51:08.731018'
                    web2:
                      cmd_|-fetch release_|-sleep 0.4_|-run:
                        __id__: fetch release
                        __run_num__: 0
                        __sls__: app.install
                        changes:
                          pid: 499
                          retcode: 0
                          stderr: ''
                          stdout: ''
                        comment: Command "sleep 0.4" run
                        duration: 410.025
                        name: sleep 0.4
                        result: true
                        start_time: '13:51:08.150792'
                      test_|-check service_|-shop_|-succeed_without_changes:
                        __id__: check service
                        __run_num__: 2
                        __sls__: app.install
                        changes: {}
                        comment: Success!
                        duration: 0.445
                        name: shop
                        result: true
                        start_time: '13:51:08.809985'
                      test_|-write config_|-/etc/shop/app.conf_|-succeed_with_changes:
                        __id__: write config
                        __run_num__: 1
                        __sls__: app.install
                        changes:
                          testing:
                            new: Something pretended to change
                            old: Unchanged
                        comment: Success!
                        duration: 4.812
                        name: /etc/shop/app.conf
                        result: true
                        start_time: '13:51:08.666865'
                    web3:
                      cmd_|-fetch release_|-sleep 0.4_|-run:
                        __id__: fetch release
                        __run_num__: 0
                        __sls__: app.install
                        changes:
                          pid: 495
                          retcode: 0
                          stderr: ''
                          stdout: ''
                        comment: Command "sleep 0.4" run
                        duration: 420.538
                        name: sleep 0.4
                        result: true
                        start_time: '04:51:08.064049'
                      test_|-check service_|-shop_|-succeed_without_changes:
                        __id__: check service
                        __run_num__: 2
                        __sls__: app.install
                        changes: {}
                        comment: Success!
                        duration: 0.391
                        name: shop
                        result: true
                        start_time: '04:51:08.641240'
                      test_|-write config_|-/etc/shop/app.conf_|-succeed_with_changes:
                        __id__: write config
                        __run_num__: 1
                        __sls__: app.install
                        changes:
                          testing:
                            new: Something pretended to change
                            old: Unchanged
                        comment: Success!
                        duration: 0.392
                        name: /etc/shop/app.conf
                        result: true
                        start_time: '04:51:08.563309'
                comment: States ran successfully. Updating web3, web1, web2.
                duration: 1468.375
                name: restore previous release
                result: true
                start_time: '04:51:07.497724'
          outputter: highstate
          retcode: 0
      comment: Runner function 'state.orchestrate' executed.
      duration: 1960.07
      name: state.orchestrate
      result: true
      start_time: '04:51:07.022768'
outputter: highstate
retcode: 1
