data:
  salt:
    salt_|-announce_|-test.echo_|-function:
      __id__: announce
      __run_num__: 1
      __sls__: orch.failing
      changes: {}
      comment: 'One or more requisite failed: orch.failing.deploy'
      duration: 0.004
      name: test.echo
      result: false
      start_time: '04:51:53.421741'
    salt_|-deploy_|-deploy_|-state:
      __id__: deploy
      __jid__: '20261225045152497712'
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
              duration: 0.26
              name: prepare
              result: true
              start_time: '04:51:53.142607'
            test_|-smoke test_|-smoke test_|-succeed_without_changes:
              __id__: smoke test
              __run_num__: 2
              __sls__: app.flaky
              changes: {}
              comment: Success!
              duration: 0.304
              name: smoke test
              result: true
              start_time: '04:51:53.213579'
            test_|-start service_|-start service_|-succeed_with_changes:
              __id__: start service
              __run_num__: 1
              __sls__: app.flaky
              changes:
                testing:
                  new: Something pretended to change
                  old: Unchanged
              comment: Success!
              duration: 0.372
              name: start service
              result: true
              start_time: '04:51:53.171219'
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
              duration: 0.353
              name: prepare
              result: true
              start_time: '13:51:53.010157'
            test_|-smoke test_|-smoke test_|-succeed_without_changes:
              __id__: smoke test
              __run_num__: 2
              __sls__: app.flaky
              changes: {}
              comment: 'One or more requisite failed: app.flaky.start service'
              duration: 0.011
              name: smoke test
              result: false
              start_time: '13:51:53.142126'
            test_|-start service_|-start service_|-fail_without_changes:
              __id__: start service
              __run_num__: 1
              __sls__: app.flaky
              changes: {}
              comment: port 8080 is in use
              duration: 0.788
              name: start service
              result: false
              start_time: '13:51:53.058374'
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
              duration: 0.379
              name: prepare
              result: true
              start_time: '04:51:53.161660'
            test_|-smoke test_|-smoke test_|-succeed_without_changes:
              __id__: smoke test
              __run_num__: 2
              __sls__: app.flaky
              changes: {}
              comment: Success!
              duration: 0.333
              name: smoke test
              result: true
              start_time: '04:51:53.243904'
            test_|-start service_|-start service_|-succeed_with_changes:
              __id__: start service
              __run_num__: 1
              __sls__: app.flaky
              changes:
                testing:
                  new: Something pretended to change
                  old: Unchanged
              comment: Success!
              duration: 0.349
              name: start service
              result: true
              start_time: '04:51:53.206931'
      comment: 'Run failed on minions: web2'
      duration: 971.781
      name: deploy
      result: false
      start_time: '04:51:52.449459'
    salt_|-roll back_|-state.orchestrate_|-runner:
      __id__: roll back
      __jid__: '20261225045153599238'
      __run_num__: 2
      __sls__: orch.failing
      changes:
        return:
          data:
            salt:
              salt_|-restore previous release_|-restore previous release_|-state:
                __id__: restore previous release
                __jid__: '20261225045154087847'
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
                          pid: 4198
                          retcode: 0
                          stderr: ''
                          stdout: ''
                        comment: Command "sleep 0.4" run
                        duration: 408.951
                        name: sleep 0.4
                        result: true
                        start_time: '04:51:54.654910'
                      test_|-check service_|-shop_|-succeed_without_changes:
                        __id__: check service
                        __run_num__: 2
                        __sls__: app.install
                        changes: {}
                        comment: Success!
                        duration: 0.333
                        name: shop
                        result: true
                        start_time: '04:51:55.141605'
                      test_|-write config_|-/etc/shop/app.conf_|-succeed_with_changes:
                        __id__: write config
                        __run_num__: 1
                        __sls__: app.install
                        changes:
                          testing:
                            new: Something pretended to change
                            old: Unchanged
                        comment: Success!
                        duration: 0.356
                        name: /etc/shop/app.conf
                        result: true
                        start_time: '04:51:55.093063'
                    web2:
                      cmd_|-fetch release_|-sleep 0.4_|-run:
                        __id__: fetch release
                        __run_num__: 0
                        __sls__: app.install
                        changes:
                          pid: 4204
                          retcode: 0
                          stderr: ''
                          stdout: ''
                        comment: Command "sleep 0.4" run
                        duration: 413.855
                        name: sleep 0.4
                        result: true
                        start_time: '13:51:54.675971'
                      test_|-check service_|-shop_|-succeed_without_changes:
                        __id__: check service
                        __run_num__: 2
                        __sls__: app.install
                        changes: {}
                        comment: Success!
                        duration: 0.299
                        name: shop
                        result: true
                        start_time: '13:51:55.155549'
                      test_|-write config_|-/etc/shop/app.conf_|-succeed_with_changes:
                        __id__: write config
                        __run_num__: 1
                        __sls__: app.install
                        changes:
                          testing:
                            new: Something pretended to change
                            old: Unchanged
                        comment: Success!
                        duration: 0.348
                        name: /etc/shop/app.conf
                        result: true
                        start_time: '13:51:55.122219'
                    web3:
                      cmd_|-fetch release_|-sleep 0.4_|-run:
                        __id__: fetch release
                        __run_num__: 0
                        __sls__: app.install
                        changes:
                          pid: 4206
                          retcode: 0
                          stderr: ''
                          stdout: ''
                        comment: Command "sleep 0.4" run
                        duration: 410.891
                        name: sleep 0.4
                        result: true
                        start_time: '04:51:54.685692'
                      test_|-check service_|-shop_|-succeed_without_changes:
                        __id__: check service
                        __run_num__: 2
                        __sls__: app.install
                        changes: {}
                        comment: Success!
                        duration: 0.327
                        name: shop
                        result: true
                        start_time: '04:51:55.159639'
                      test_|-write config_|-/etc/shop/app.conf_|-succeed_with_changes:
                        __id__: write config
                        __run_num__: 1
                        __sls__: app.install
                        changes:
                          testing:
                            new: Something pretended to change
                            old: Unchanged
                        comment: Success!
                        duration: 0.407
                        name: /etc/shop/app.conf
                        result: true
                        start_time: '04:51:55.128571'
                comment: States ran successfully. Updating web1, web2, web3.
                duration: 1339.897
                name: restore previous release
                result: true
                start_time: '04:51:54.002443'
          outputter: highstate
          retcode: 0
      comment: Runner function 'state.orchestrate' executed.
      duration: 1932.893
      name: state.orchestrate
      result: true
      start_time: '04:51:53.421884'
outputter: highstate
retcode: 1
